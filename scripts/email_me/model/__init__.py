"""Records, enums and the clock. No I/O, and only cheap imports, since every hook loads them."""
