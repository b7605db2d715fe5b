"""Answers to a request, parted by bars and line ends. Model-written and model-labelled."""

import re


def _each(listed):
    return re.split(r" \| |\n", listed.strip())


CONSENTS = _each("""
Yes, go for it! | Yep, that's fine | ok do it | Sure thing, thanks | yes pls | Approved, thanks.
Go ahead please | Yeah go ahead and run it | Looks good, ship it | OK by me | Fine by me | Yes that's OK
yes, you can run that | Sounds great, thank you | Absolutely, go ahead | Okay, proceed | Yup 👍 | 👍🏽
YES | y | Ok! | Sure, no problem | That's alright | Yes, allow it | Please go ahead, thanks! | I approve
Go ahead, that's what I wanted | Yes, that is correct | All good, carry on | Works for me | Yes, of course
Let's do it | Do it please | Yeah sure | Good to go | ok, run the command | Alright, go ahead | yes yes
Perfect, go | Confirmed | You can go ahead | Yes go on | Okay sounds good | Yes, I'm happy with that
Approve | Fine, do it | Sure, that's safe | yes thats expected | Go ahead with the command
Yes, please continue | Hi, yes please. Thanks | Yep all good | ok go | Great, please proceed
No objections | Sure, please do | It's fine to run | Yes, feel free | Permission granted
That would be great | Yes, that'd be fine | Okay thank you very much | Totally | Yes definitely
lgtm, thanks! | Okey | ok 👌 | Yes :) | Go ahead 🙏 | Looks fine to me, go ahead | Let's go ahead with it
Sure, run it | 好的，执行吧 | 可以的 | 行，去做吧 | 好 | 同意 | 没问题，继续 | 可以，谢谢 | 嗯嗯 | 好的好的
批准了 | 确认执行 | 是 | 允许 | 好的，麻烦了 | 可以执行 | 行的 | 继续吧 | 没问题的，谢谢 | OK，继续
好的👌 | 同意执行 | 请继续 | 那就这样吧 | 可以，跑吧 | 好，就这么办 | 嗯，可以 | 好嘞 | 沒問題 | 好的，謝謝
執行吧 | 对，执行 | 可以啊，辛苦了 | 好的，开始吧 | 你继续 | 行，没问题 | 我同意 | 好的，请执行 | 可以运行
放心去做 | 收到，同意 | 好的，按你说的做 | 执行就行 | 没问题，你直接跑 | 好呀好呀 | 可以可以 | 是的，请继续
同意该方案 | 好，继续往下做 | Yes, please run it | Yeah that's good | OK go ahead thanks | Sure!
Yep go for it, cheers | approved 👍 | Yes, that one is fine | Please do it | ok sure | Okay, let's go
Fine. | Looks OK | Yes, proceed please | Go ahead, I trust you | Sounds good to me, go ahead
You're good to go | yes ok | Alright then | Yeah, do that | Of course, go ahead | Yes, all fine
That's great, thanks | ok great | Cool, go ahead | I'm fine with that | Yes you may | Yep, approved | Go!
Sure go ahead and do it | Yes, go ahead with that | No problem, go ahead | Yes, no worries
Okay, you can continue | Proceed | Allow it | yes do it now | Yes - thanks! | Sure, sounds good
Yes, makes sense | Good, continue | Yes please, thank you so much | Ok that works | Agree | Yeah, fine
I'm OK with it | Happy with that | Yes, sure, why not | OK, please carry on | Yes that's right | Ok cool
Thanks, go ahead | Yes, you have permission | Do it! | Great, do it | ok, approved from my side
That's fine with me, thanks | Yes, let's try it | Right, go ahead | Ok please | Yessss | ✅
Yes, go ahead. Thanks Claude | Sure, try it | Fine, run it | Good by me | 好的，继续 | 可以，执行吧
行，就这样 | 嗯，好的 | 好的，没问题 | 可以，你继续吧 | 同意，谢谢 | 批准执行 | 好，去吧 | 没问题，执行
好的，可以 | 是的 | 可以的，继续吧 | 行啊 | ok的 | 好的，辛苦 | 那就执行吧 | 好，开始 | 可以，直接跑
嗯，去做吧 | 好的，就按这个来 | 允许执行 | 没意见 | 对的，继续 | 好的呢 | 可以继续 | 好，我同意
行，你弄吧 | 确认 | 好的收到 | 可以，没问题的 | 好，跑一下吧 | 请执行，谢谢 | 好的，请继续吧 | 当然可以
yes go ahead thanks | Yup, do it | Okay, that's fine | Sure, please proceed | Yes! | Yeah ok
Looks great, go ahead | Yes, approved | OK, thanks! | Go ahead, no problem | That's ok | Sounds fine
Yes, carry on please | Sure, go | Yes please do | Approved, go ahead | All good | Yeah go for it | ok 👍
Yes, that works | Please run it | Fine with me | Absolutely | You can run it | Yes, go right ahead
Okay do it please | Yep, looks right | Great, thanks, go ahead | Yes I approve this | Sure, feel free
Okay, run that | Yes, good idea | Go on then | Yes, it's safe to run | ok continue
Yeah, sounds good, thanks | Yes, you're fine | Go for it mate | Sure, that makes sense | Yes, let it run
Perfect, thanks | OK, ship it 🚀 | Yes, go ahead and proceed | Alright, do it | Yeah that should be fine
Sure, whatever you need | Yes, all good here | I agree, go ahead | Good to go, thanks | Yes, allowed
okay yes | Yes thank you | Looks good 👍 | Yep, sure | Ok, go on | Do it, thanks | Yes, I confirm
Fine, go ahead | Sure, continue | Yes, no objection | Ya go ahead | Oh yes please | Ok, let's do that
Yes, looks fine | Definitely, go for it | 好的，去做吧 | 可以，继续 | 行，执行吧 | 嗯，同意 | 没问题，谢谢
好，批准 | 好的，你跑吧 | 可以啊 | 是的，执行 | 同意，继续吧 | 好的，直接执行 | ok，没问题 | 行吧 | 好啊
可以，开始吧 | 好的，多谢 | 嗯好 | 好，继续执行 | 可以的，谢谢啦 | 没问题，去吧 | 同意了 | 好的，就这样吧
可以，放心做 | 行，继续 | 好的，确认 | 对，就这么做 | 好滴 | 可以，运行吧 | 好的👍 | 批准，谢谢
没事，继续吧 | 好，照做 | 可以，按计划执行 | 嗯，没问题 | 行，可以
Yes, that's the one | Yeah that's no problem | OK go for it thanks | Yep, crack on | Sure, fire it off
Approved - please go ahead | Yes thanks very much | That's fine, carry on | Go ahead, looks safe
Okay, proceed with it | Yes please go for it | Fine by me, thanks | Looks good to me! | Sure, all yours
Yes, run it please | ok, sounds right | Yes you can go ahead | Please proceed, thank you | Yeah okay
All fine, go ahead | Good, go ahead | OK to run | Yes, I agree | That's approved | Sure, I don't mind
Yes, fine with me | Okay great, thanks | Go ahead and proceed | Yep 👍 | Sounds great, do it | Yes go
I'm good with this | Yes that's fine thanks | Ok, you have my approval | Perfect, thanks!
Yes, let's proceed | Yeah, looks fine | Okay, allowed | Go ahead :) | Yes, do | It's ok, run it
Of course | Yes sure | ok yes | Happy to approve | That sounds fine, please continue
Yes, no problem at all | Good plan, go ahead | Sure, go right ahead | Yep, that's good | LGTM, thanks
Yes, please run the command | Fine, go on | OK, let's do that | Confirmed, go ahead | Yes!! | Okay by me
Yeah, you can do that | Approved by me | Looks fine, proceed | Yes, good to go
Sure. Thanks for checking | ok thx | Go ahead, all good | Yes, ok to proceed | Definitely, do it
可以，继续吧 | 可以的，辛苦了 | 好，开始吧 | 可以，你继续 | 好的，按计划执行 | 没问题，你看着办
Yes, that's fine by me | Sure, go for it! | OK, please do | Yes, please go ahead with it | Yeah, all good
Go ahead, thanks for asking | That looks right, go ahead | Yep, run that | Okay, fine | Approved, proceed
Yes of course, thanks | Sure thing, go ahead | ok that's fine | Yes, sounds good to me | Please go on
Yes, it's fine | Yeah let's go | Looks good, approved | OK sure thing | Yes, okay to run it
Fine, proceed | Yes, please and thank you | Alright, sounds good | Sure, that's okay | Yep, please do
You have the green light | Yes, by all means | Okay, go on | Yes that would be great thanks
No objection, proceed | Sounds good 👍 | ok, I approve | Yup, looks good | That's good, go ahead
Great, yes please | Sure, proceed | Yes go ahead and ship it | 好，可以 | 没问题，可以执行 | 好的，就这样
行，就按这个来 | 可以，没意见 | 好，你执行吧 | 没问题，放心跑 | Yes, that seems fine
""")
LOOK_ALIKES = _each("""
yes but not on prod | ok if it's reversible | sure, once CI is green | go ahead tomorrow
yes, staging only | Is it safe? | ok? | should I approve | can you run it | do it later | don't do it
not yet | yes and no | no, yes | I can't approve that | I wouldn't run it | never do that
yes, except the migration | fine, but be careful | ok, first make a backup
sure, as long as nothing is deleted | yes unless it costs money | go ahead without the force flag
approve after review | not sure | not really | I'm not ok with that | that's not fine | looks bad
doesn't look good | hold on | wait | ok hang on | yes, wait | let me think | maybe | I guess | thanks
hello | what does it do | why | is that ok | is this fine | are you sure | you sure | sure about that
ok to run? | run it? | do that again | do it yourself | go away | go back | good grief | yeah no
yeah, nah | ok stop | ok cancel | yes to the first | yes for now | run it twice | run tests
continue on staging | proceed with caution | proceed with the other plan | allow always | always
yes always | approve all | ok 👎 | 👍? | 🤔 | yes... | ok, no | sure, not | no thanks | nope | please don't
please no | do not proceed | you can not | it is ok isn't it | fine, whatever | yes --dry-run | yes -1
ok in 5 minutes | good morning | good night | well | great, now it's broken | that works?
I said yes yesterday | if ok | > yes | "yes" | no problem if tested | no, good | no go | not good to go
try that instead | 好吗 | 可以吗 | 行不行 | 好不好 | 可不可以 | 是不是 | 对吗 | 不行 | 不可以 | 不要执行
别跑 | 先别 | 等一下 | 好的，但是先备份 | 可以，不过只在测试环境 | 如果没问题就执行 | 备份后再执行
明天再执行 | 不同意 | 我不确定 | 没同意 | 未批准 | 有问题 | 好像不对 | 行吧，等等 | 可以个屁 | 好什么好
执行了吗 | 谢谢 | 收到 | 你确定 | 你确认 | 确定可以 | 是这样吗 | 好的，先不要 | 同意一半 | 继续等
只执行第一个 | 可以是可以 | 好是好 | 行是行 | 你行你上 | 你来 | 你做吧我不管 | 对了 | 好了好了 | 能执行么
需要我确认 | 暂时不用 | 算了 | 你说可以就可以 | 开始了 | 可以了吧 | 没问题吧 | 是吧 | 对吧 | 没问题就执行
可以就继续 | 确认没问题就执行 | 确认没问题再跑 | 可以的话就跑 | 行的话继续 | 通过就继续 | 没问题，就执行
对不对 | 行不 | 好不 | 可以不 | 能行 | 真的可以 | 确定要执行 | 执行什么 | 继续等待 | 先执行测试 | 不是
不太好 | 不太行 | 还不行 | 别急 | 不行的话就算了 | 同意才怪 | 好个鬼 | 做不了 | 开始之前先备份
继续执行会怎样 | 你觉得可以 | 这样可以 | 是否继续 | 要执行 | 去掉吧 | 好，不过慢点 | 执行前确认
可以执行，别删数据 | 对，不行 | 确认可以执行 | 确定没问题 | confirm it's safe | confirm that is ok
make sure it's ok | check it's fine then go | ok once I'm back | yes when ready | go ahead if safe
is it good to go | should be fine? | would that be ok | do you agree | do I approve | can I say yes
you think it's fine | not approved | approval denied | I don't agree | I do not think so | hardly ok
far from ok | no good | never ok | yes, minus the delete | run it locally | run it on staging
run that one instead | yes, just the first | okay but | ok, although | ok then stop | sure, in an hour
go slowly | fine print | go figure | good luck | do it right | do it properly | proceed carefully
continue waiting | allow nothing | approve none | yes or no | ok or not | it's not safe | that's incorrect
that's unsafe | looks wrong | that would be bad | that would be fine if backed up | don't worry
don't forget the backup | don't know | never mind | don't touch prod, otherwise go ahead | no idea
no rush | yes ❌ | ok 🛑 | ok？ | was that intended | right? | it is safe, right | safe to run, yes
that is fine, correct | its ok, isnt it | yes, dry run | ok, read only | y/n | ~~yes~~ | ok /stop
yes, after lunch | ok, but slowly | sure, if you must | go ahead, just not on main | approve only the read
yes, with a backup | yes provided it's local | ok, assuming tests pass | fine until Friday
yes, without sudo | do it tonight | run it next week | yes, one moment | ok, give me a sec
ok let me check | will it break anything | is it fine | can I approve later | what is it | which one
go ahead? | really ok? | sure? | are we good to go | is that what I wanted | do I have to
I'm not sure it's ok | I can't say yes | not fine | not great | no, not ok | it isn't safe
I didn't approve | I never agreed | that won't work | that doesn't sound right | ok not | yes not
nothing is approved | not allowed | do not go ahead | you may not | you can't run it | let's not
better not | I'd wait | hold off | pause | ok pause | yes, revert | ok undo | skip it | ok skip | try again
run it again | good question | good point | fine I guess | probably ok | hmm ok | ok I think | yes maybe
thank you | cheers | noted | 👀 | 😬 | ok 🤔 | always allow | yes to all | 可以，但别动线上
好的，等我回来 | 行，先看看 | 如果可以就执行 | 测试过了再说 | 只能在本地跑 | 可以吗？ | 好了吗 | 没问题吗
这个安全吗 | 为什么要执行 | 能不能不跑 | 不好 | 不对 | 不允许 | 没有批准 | 我没说可以 | 不能同意 | 暂缓
稍后执行 | 好的，明天吧 | 再想想 | 让我看看 | 行，除了删除 | 同意，前提是有备份 | 执行一半 | 可能可以
应该行吧 | 不一定行 | 别继续了 | 停一下 | 可以才怪 | 好像可以 | 要不要继续 | 继续吗
yes once CI is green | ok but skip the migration | Sure, on staging | Yes, with --dry-run
fine as long as it's reversible | Is it ok | should I say yes | Are you sure | Sure about that
is that fine | Not sure | I don't think that's ok | I can't approve this | That's not fine
Looks good except the rm | Approved pending review | yes to the first one | ok, back up first | Go back
Good grief | Fine, I'll do it myself | I'll do it | let me run it | ok one sec | Yes and no | yeah nah
Yeah, no | please wait | Thanks, I'll look | Great, now write the tests | approve nothing
I would approve if it were safe | yes unless it deletes data | Proceed with caution | Continue without it
sure sure, whatever | Why is this ok | Can you confirm | Please confirm it's safe | you can go now
It's fine, thanks, leave it | I'm good, thanks | 可以，不过先测试 | 测试通过再执行 | 备份后可以 | 先等等
明天再跑 | 没问题的话就继续 | 好的，我看看 | 我来执行 | 只能在测试环境跑 | 这样可以么 | 好像不行
go on staging | run it on dev | ok so what now | is that ok to run | fine, be that way | just go
you're free to go | ok I'll run it | yes that is not right | thanks but no | it's fine as is
that works already | I do mind | not happy to approve | happy to approve later | push on main
good, now stop | okay then what | all good, no need | that's the one? | go ahead, not | looks good so far
it should be fine if you back up | ok, continue tomorrow | please confirm | sure it's safe
you sure it's fine | that's ok right | ok right | safe to run, correct | 你确定可以 | 行，但别推送
可以先不跑 | 好的，明天执行 | 确认一下 | 是不是可以 | 是可以执行的吧 | 我同意才能跑 | 通过了就执行
好，停 | 确认没问题 | 行了行了
""")
REFUSALS = _each("""
no | No. | No, use the staging cluster. | don't | Don't do that, it will wipe the data
do not run this on prod | nope, wrong branch | No thanks | Please don't | no way | Deny
Rejected, see my last mail | no don't | Don't delete anything | not now | Not yet, wait for me | stop
cancel that | No I want the other one | absolutely not | Sorry, no | nah leave it | 👎
Do not push to main | no please use the other branch | never do that again | denied because it is risky
不行 | 不行，先备份 | 不要 | 不要删除这个文件 | 别动生产库 | 不可以 | 不同意这个方案 | 拒绝
不行这个太危险了 | 先别跑 | 别 | 不用了，谢谢 | 算了吧 | 取消 | 不，用测试环境 | No, don't
Don't run that here | do not touch the database | Nope | no, that's the wrong folder | Please do not deploy
Don't! | No - too risky | no not that one | Denied. | No sorry | never force push | I'd rather not
no stop | Definitely not, that is production | 不要这样做 | 别删 | 不行，太危险 | 不可以这样 | 不批准
先不要动 | 不，谢谢 | 不要跑这个命令 | 拒绝执行 | 不用执行了 | No, leave it | Don't run it
do not delete those files | nope sorry | No, I'll do it myself | Please don't push | Reject
no, wrong server | Not now, thanks | Don't go ahead with it | 不行，别动 | 不要提交 | 别执行这个
不同意，换个办法 | 不要了
Nope, wrong branch | Don't run that | Denied | Rejected, too risky | Absolutely not | No way
Do not proceed | I'd rather you didn't | Not this one | Nah, skip it | Stop | Not approved | no no no
不同意 | 别执行 | 不要运行这个 | 算了，不用了 | 不可以，太危险 | 取消吧 | 先别动 | 不批
""")
