"""The words of the consent grammar, in lower case, without apostrophes, and in simplified Chinese.

Phrases are parted by commas and line ends. `{a|b}` is either, and `{a|}` is optional.
"""

_GOOD = "{good|fine|ok|okay|alright|all right|great|perfect}"
_APT = "{right|correct|safe|harmless|expected|intended|reasonable|acceptable|sensible}"
_THAT_IS = "{thats|that is|its|it is|this is|that should be|should be|thatll be|thatd be|that would be}"
_THE_CALL = "{it|that|this|the plan|your plan|this plan|the command|that command|this command|the changes}"
_ACT = "{go|go ahead|proceed|continue|carry on|run|run it|run that|run this|do it|do that|do this|do so}"
_ACT_ZH = "{继续|执行|运行|继续执行|开始|跑|做|去做|搞|干|弄|操作|往下做|往下走|推进|进行}"
_THE_CALL_ZH = "{这个|该|此|你的|} {方案|计划|操作|命令|请求}"

# Each says yes by itself. Nothing belongs here that could also ask, refuse or tell the agent to do otherwise.
YES = f"""
    yes, y, yep, yup, yeah, yea, yeh, ya, yah, aye, yessir, yes indeed, affirmative, roger, roger that, +1
    {{ok|okay|alright|all right|fine|sure}} {{then|}}, k, kk, kay, okey, oki, okie, okok, alrighty
    {{okey|okie|oki}} {{dokey|dokie|doki}}
    sure thing, for sure, of course, certainly, absolutely, definitely, by all means, you bet
    totally, indeed, exactly, sure why not, righto, be my guest
    knock yourself out, thumbs up, okayed, okie dokes
    {{just|lets|you can|you may|feel free to|happy for you to|im happy for you to|}} {_ACT} {{now|}}
    {{its|it is|thats|youre|you are|}} {{ok|okay|fine|good|free|clear|cleared}} to {_ACT}
    {{its|it is|thats}} safe to {_ACT}, let it {{run|proceed}}, youre fine, all good here
    {{go ahead|proceed|continue|do it|run it}} {{then|as planned|as is|as shown|as proposed|right away}}
    {{lets|you can|}} {{go ahead|proceed|continue|carry on}} with {_THE_CALL}, lets go for it, lets roll
    go right ahead, go for it, go on, go on then, keep going, please do, feel free, make it so, fire away
    {{lets|you can|}} {{ship|send|apply|execute|try|allow|approve|accept}} {{it|this|that}}, execute
    give it a {{go|try|shot}}, {{that|this}} one {{is|looks}} {_GOOD}
    {{run|execute|apply}} {_THE_CALL}, yes you {{can|may}}, {{we are|were|all}} {{good|clear}} to go
    i {{approve|approve of|accept|agree with|agree to|allow}} {_THE_CALL}, {{youre|you are}} good
    {{i|}} {{approve|accept|agree|confirm|consent|authorize|authorise}}, allow, allow {{it|}} once
    {{plan|request|its|thats|}} {{approved|allowed|accepted|agreed|confirmed|authorized|authorised}}
    {{permission|approval|}} granted, green light
    you have {{my|the|}} {{permission|approval|ok|blessing|green light|go ahead}}
    lgtm, sgtm, wfm, good, great, perfect, cool, all {{good|fine|ok}}
    very {{good|well}}, {{good|great}} {{idea|plan}}
    {{that|this|it|the plan|plan|all|everything|}} {{looks|sounds|seems}} {_GOOD} {{to me|}}
    {{that|this|it|}} {{looks|sounds|seems}} {_APT} {{to me|}}, {_THAT_IS} {_APT}
    {_THAT_IS} {{totally|perfectly|absolutely|all|}} {_GOOD}
    {{thats|that is}} {{exactly|}} what i {{want|wanted}}
    {{thats|that is|its|}} {_GOOD} {{by|with|for|from}} me, {{totally|perfectly}} fine
    sounds like a plan, {{that|this|}} works for me, that works
    {{im|i am|}} {{fine|ok|okay|good|happy}} with {{it|that|this|the plan}}
    no {{problem|problems|prob|probs|objection|objections}} {{from me|here|at all|}}, np
    {{thats|that is|its}} {{no|not a}} problem, not a problem, i {{dont|do not}} mind, i have no objection
    {{im|i am|}} happy to {{approve|accept|agree|confirm|proceed}}, {{approved|confirmed|authorized}} by me
    {{crack|press|push}} on, {{fire|kick|set}} it off, get {{going|started|on with it}}, go nuts, have at it
    👍, 👌, ✅, ✔, ✓, ☑, 🆗
    {{好|行|可以|ok}} {{的|啊|呀|哒|滴|嘞|啦|哦|呢|的呢|的呀|的哦|哈|}}
    {{好|行}} 吧, 可以了, 那 {{好|行}} {{吧|}}
    {{是|对|嗯|恩}} {{的|啊|呀|}}, 没错, 当然
    {{当然|完全|我觉得|我看}} {{可以|行|没问题|同意}}, 妥, 妥了, 中, 成, 阔以
    {{看起来|看着|我|这个|方案|}} {{没|没有}} {{问题|意见|毛病|异议}} {{的|啊|}}
    {{看起来|看着}} {{不错|可以}}
    {{我|已|}} {{同意|批准|允许|确认|授权|赞成}} {{了|}}, 准了, 确定, 通过
    {{请|那就|那|}} {{你|}} {{直接|放心|尽管|}} {_ACT_ZH} {{吧|一下|一下吧|就行|就好|即可|}}
    {{去|来|上}} 吧, 照做, 照办
    {{同意|批准|允许|执行}} {_THE_CALL_ZH}, {_THE_CALL_ZH} {{可以|没问题|可行|通过}}, 可行
    {{那|}} 就 {{这样|这么办|这么做|这样做|这么干|这么定}} {{吧|了|}}
    {{那就|就|}} {{按|照|按照}} {{这个|计划|方案|你说的|你的方案|你的计划}} {{来|做|办|执行}} {{吧|}}
"""
# Each may stand beside a yes, and is no answer alone.
COURTESY = """
    please, pls, plz, kindly, thanks, thank you, thank u, thankyou, thx, thnx, tks, ty, tia, ta, cheers
    {thanks|thank you} {a lot|so much|very much|again|for asking|for checking}, many thanks, much appreciated
    {best|kind|} regards, best, hi, hey, hello, hi there, good {morning|afternoon|evening|night}
    sir, mate, boss, buddy, man, dude, bro, claude, codex, oh, ah, well
    please and {thanks|thank you}, thats the one, all yours, over to you
    i trust you, {from|on} my {side|end}, sorry, sorry for the {delay|wait|late reply}
    no worries, got it, understood, noted, {that|} makes sense
    nice, awesome, excellent, brilliant, lovely, sweet, wonderful, {good|great|nice} {job|work}
    🙏, 🙂, 😊, ☺, 😀, 😃, 😄, 😁, 😉, ❤, 🚀, 🎉, 🙌, 👏, 💯, 💪, 🤝, 🫡, ✨
    {谢谢|多谢|感谢|非常感谢} {你|您|啦|了|}, 谢了
    {辛苦|麻烦} {你|您|} {了|啦}, 辛苦, 你好, 您好, 收到, 明白, 了解
    知道了, 不错, 很好, 太好了, 没事, 哦, 噢, 不好意思
"""
# Each is built like a yes, or stands in for one, and may not mean it.
DOUBT = f"""
    yeah right, please {{confirm|approve|accept}}, {{confirm|approve}} please, ok ish
    {{you can|you may|feel free to|youre free to|you are free to|free to|just}} go {{now|}}
    sure {{its|it is|thats|this is}} safe
    safe to {_ACT}, correct, maybe, probably, perhaps, i guess
    your call, up to you, {{你|}} 看着办 {{吧|}}, 随你, 你定
    i think so, i suppose, why not, whatever, hm, um, uh, er, meh, lol
    请确认, {{好|行}} 了, 随便, {{应该|大概|可能|也许}} {{可以|行|没问题}} {{吧|}}, 呵呵
    就 {_ACT_ZH} {{吧|}}, {{可以|可以了|没问题|是|对}} 吧
"""
# Each refuses if nothing unknown follows it in its clause.
REFUSAL = """
    no, n, nope, nah, nay, negative, never, no way, no go, no good, no need, -1
    {absolutely|definitely|certainly|of course|better|rather|id rather|lets} not
    not {ok|okay|fine|good|approved|allowed|now|yet|this time|this one|that one}, i {disagree|refuse|decline}
    {id|i would} {rather|prefer} {not|you didnt|you did not}
    i {cant|cannot|wont} {approve|allow} {it|that|this|}
    {deny|reject|decline|cancel|abort|stop|refuse|disallow} {it|that|this|}
    denied, rejected, declined, refused, disapprove, disapproved, permission denied
    {dont|do not|never} {do|run|allow|approve} {it|that|this}, {i|} {dont|do not} {approve|agree}
    {dont|do not} {proceed|continue|go ahead|run|}
    👎, ❌, 🚫, 🛑, ⛔, ✖, 🙅
    不, 否, 不 {行|可以|好|同意|允许|批准|批|通过|对|是|准|用|了|ok} {了|的|啊|}
    {拒绝|取消|算了|停|停下|停止|驳回} {吧|了|}
    {先|暂时|} {不要|别|不能|不用|不必|不} {执行|运行|跑|做|继续|} {了|}
"""
# Each refuses whatever follows it, unless that is one of the next list: "don't worry", "不行的话".
FORBIDS = """
    dont, do not, never, denied, rejected, declined, refused, absolutely not, definitely not, not approved
    不要, 别, 先别, 先不要, 不行, 不可以, 不同意, 不允许, 不批准, 不准, 不许, 拒绝
"""
FORBIDS_NOTHING = """
    worry, forget, know, mind, care, ask, wait, stop
    hesitate, see, understand, get, think, have, need, remember
    you, we, i, bother, be, let me, seen, heard, really, quite, hold, delay, by
    紧, 担心, 忘, 问, 等, 停, 急, 着急, 客气, 犹豫, 怕, 再问, 的, 人, 就, 也, 再说, 吗, 么, 嘛, 吧
"""
# Beside a yes, these are likely to be more of the same, so the owner is asked and not overruled.
CHATTER = """
    i im ive me my we us you youre your it its that thats this is are am was be the a an all to of for with by
    from on as here there so very really quite totally completely entirely absolutely just exactly what
    want wanted need needed meant asked expected like love trust happy glad sounds looks seems look sound
    idea plan call catch thing stuff one way right safe sense makes end side part ahead away along get going
    done job work help lot much thanks friend checked read reviewed have has got and at ready set lets let do
    我 你 您 这 那 个 样 的 了 啊 呀 哈 啦 哦 很 挺 太 真
    都 也 就 是 看 过 觉 得 想 要 棒 赞 信 相 放 心 思 路 主 意
"""
ASKS = "is are am was what have has you"
# After a bare "no", one of these starts a new clause even without a comma. "No idea" is no refusal.
AFTER_NO = "i im we you it its that thats this use do dont just wait keep leave try run skip not lets because"

# A line that opens with one of these sets a condition.
CONDITION = """
    but, only, not, wait, unless, except, dont, do not, however, provided, providing, assuming, instead
    {as|so} long as, on condition, hold {on|off}, hang on, make sure, be careful, actually
    但, 不过, 可是, 只, 仅, 除非, 除了, 前提, 如果, 要是, 假如
    不要, 不能, 不许, 不可, 先, 别, 等, 稍等, 暂, 务必, 记得
"""
# So does one of these, unless the line is written as a name or a title is: "After Sales Manager".
CONDITION_UNLESS_A_TITLE = """
    if, when, once, after, before, until, till, first, just, without, never, no, stop, skip, cancel, avoid
    though, although, subject to, leave, keep, later, also
"""
BEFORE_A_CONDITION = "ps nb note oh and please pls yes ok okay sure 请"
# What disclaimers and signatures say, in lines that may open like a condition.
BOILERPLATE = (
    r"intended (?:recipient|solely|only|for)|addressee|in error|by mistake|the sender|not limited to"
    r"|this (?:e ?mail|message|communication|transmission)|confidential|privileged|disclos|liabilit|viruses"
    r"|sent from|otherwise (?:stated|agreed)|the use of the|^no \d"
    r"|收件人|本邮件|此邮件|误收|保密|^先(?:生|进|锋)"
)
# Beside a yes, one of these changes its meaning. It is no slip of the thumb.
MEANINGFUL = """
    why what how who where which is are can will do does did should or so to on in at for with the a all it
    i you we my me and then again always twice soon today next last both one two half some other else too yet
    back undo redo revert push pull merge commit test tests fix check retry delete remove drop add use prod
    dev main local dry force slow away home off out up down bad wrong cant wont isnt quit exit end halt pause
    话 吗 么 嘛 吧 呢 啥 谁 哪 没 未 非 无 勿 再 后 删 改 你 我 屁
"""

TRADITIONAL = (
    "沒問題謝請繼續執確認許準對運這樣麼辦當覺見議權贊開幹來計劃畫"
    "說個錯煩絕駁嗎過僅暫務記隨應該誰無後刪別郵誤進鋒噠闊異妳"
)
SIMPLIFIED = (
    "没问题谢请继续执确认许准对运这样么办当觉见议权赞开干来计划划"
    "说个错烦绝驳吗过仅暂务记随应该谁无后删别邮误进锋哒阔异你"
)
