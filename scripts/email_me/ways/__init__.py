"""The ways in which the owner's words reach an agent: the contract, and those that fit any host."""
