"""What mail clients write, in their users' languages. Data only: regular expressions and field labels."""


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split("|"))


ON = "on|at|am|le|el|il|em|op|den|på|dne|dnia|w dniu|in data|vào|pada|στις"
OPENS_ATTRIBUTION = (
    "On|At|Am|Le|El|Il giorno|Il|Em|Op|Den|På|Dne|Dnia|W dniu|In data|În data de|Vào|Pada hari|Pada|Στις"
    "|В|У|На"
)
# KMail's name for whoever sent the mail that is answered.
YOU_WROTE = "you wrote|schrieben sie|schriebst du|vous avez écrit|hai scritto|schreef u|escribiste"
WROTE = (
    "wrote|writes|schrieb|a écrit|escribió|escreveu|ha scritto|schreef|geschreven|skrev|kirjoitti|írta"
    r"|napisała?|pisze|napsala?|a scris|yazdı|đã viết|menulis|έγραψε|написала?|пишет|пише|כתב|كتب"
    f"|写道|寫道|提到|작성|のメール|書きました|{YOU_WROTE}"
)
ORIGINAL_MESSAGE = (
    "original( message| e?-?mail)?|replied message|reply message|forwarded message|begin forwarded message"
    "|urspr[üu]ngliche nachricht|original-?nachricht|message d['’]origine|message original|mail original"
    "|mensaje original|mensagem original|messaggio originale|oorspronkelijk bericht|origineel bericht"
    "|oprindelig meddelelse|opprinnelig melding|ursprungligt meddelande|originalmeddelande"
    "|alkuperäinen viesti|wiadomość oryginalna|oryginalna wiadomość|původní (zpráva|e-mail)|eredeti üzenet"
    "|orijinal (mesaj|ileti)|исходное сообщение|(回复的|回覆的)?原始?[邮郵]件(信息)?|原始訊息"
    "|元のメッセージ|원본 (메시지|메일|이메일)"
)

FROM = _set(
    "from|von|de|da|van|fra|från|od|от|від|lähettäjä|feladó|kimden|gönderen|από|từ|dari|de la|מאת|من"
    "|发件人|寄件者|寄件人|發件人|差出人|送信者|보낸 사람|보낸사람|발신"
)
SUBJECT = _set(
    "subject|betreff|objet|sujet|asunto|assunto|oggetto|onderwerp|emne|ämne|temat|předmět|тема|aihe|tárgy"
    "|konu|主题|主 题|主旨|主題|件名|제목"
)
OTHER_FIELDS = SUBJECT | _set(
    "date|sent|sent time|to|cc|bcc|reply-to|reply to|importance|attachments|datum|gesendet|an|kopie"
    "|antwort an|envoyé|envoyé le|à|pour|répondre à|fecha|enviado|enviado el|enviada|enviada em|para|data"
    "|inviato|a|risposta|verzonden|aan|sendt|til|dato|kopi|skickat|till|kopia|wysłano|do|odesláno|komu"
    "|отправлено|кому|дата|копия|надіслано|lähetetty|vastaanottaja|elküldve|címzett|gönderildi|tarih|kime"
    "|日期|发送时间|发件时间|发送日期|时间|收件人|抄送|抄送人|寄件日期|傳送時間|收件者|副本|送信日時|日時"
    "|日付|宛先|보낸 날짜|날짜|받는 사람|받는사람|참조"
)

# What the owner's server or client adds to our mail before they quote it.
NOTICE = (
    r"\[(message clipped|quoted text hidden|邮件已被截断|郵件已遭截斷|nachricht gekürzt|message tronqué"
    r"|mensaje (recortado|acortado)|\.\.\.|…|snip)\]( *(view entire message|查看全部邮件|查看完整邮件))?"
    r"|\[?(you don['’]t|some people who received this message don['’]t) often get email from \S+"
    r"( learn why this is important( at \S+)?)? ?\]?"
    r"|\[?你通常不会收到来自 ?\S+ ?的电子邮件。.{0,80}"
    r"|\[?(caution|warning|external( e-?mail)?)\W+this (e-?mail|message) (originated|came|was sent|is) from"
    r" (outside|an external).{0,250}"
    r"|\[external( e-?mail| sender)?\]"
)

_BRAND = (
    "iphone|ipad|ipod|apple watch|android|blackberry|galaxy|samsung|pixel|huawei|honor|xiaomi|redmi|oppo|vivo"
    "|oneplus|xperia|nokia|motorola|htc|lg|windows|outlook|yahoo|aol|gmail|proton|protonmail|tuta|tutanota"
    r"|fastmail|icloud|zoho|gmx|web\.de|mail\.ru|yandex|k-9|thunderbird|bluemail|typeapp|spark|sparrow|airmail"
    "|superhuman|mailspring|edison|canary|nine|aqua ?mail|mymail|fairemail|mimestream|smartphone|mobile|phone"
    "|华为|荣耀|小米|红米|魅族|三星|网易|新浪|阿里|qq|139|foxmail|手机|手機|яндекс|почты|갤럭시|삼성"
)
_MODEL = (
    r"e?-?mail|app|for|für|pour|para|per|voor|för|для|on|sur|the|ios|mac|secure|device|tablet|wireless|handheld"
    r"|pro|max|plus|mini|ultra|note|tab|lte"
    r"|verizon|t-mobile|at&t|sprint|mobiltelefon|gerät|handy|appareil"
    r"|dispositivo|teléfono|téléphone|móvil|celular|мобильной|мобильного|приложения|устройства"
    r"|[a-z]?\d{1,3}[a-z]?|邮箱|邮件|郵件|大师|智能|平板|电脑|客户端|版|企业|手机版|스마트폰"
)
_PRODUCT = rf"(?:(?:{_MODEL})[ ,-]*+){{0,4}}(?:{_BRAND})(?:[ ,!®™-]*+(?:{_BRAND}|{_MODEL})){{0,8}}"
_APP = r"(?:outlook|bluemail|typeapp)(?: (?:for|für|pour|para|per|voor|för|для) (?:ios|android|mac))?"
_SENT_FROM = (
    "sent (from|with|via|using)( my| a)?|gesendet (von|mit)( meinem| der)?"
    "|envoyé (de|depuis|avec|à partir de)( mon)?"
    "|enviado (desde|de|do|con|com|a partir do)( mi| meu)?|inviato (da|dal|con)( mio)?"
    "|(verstuurd|verzonden) (vanaf|vanuit|met)( mijn)?|sendt fra( min)?|skickat från( min)?|lähetetty"
    "|wysłane z( mojego)?|odesláno z( mého)?|trimis de pe|отправлено (с|из)( моего)?|надіслано з( мого)?"
    "|(được|đã) gửi từ|dikirim dari|στάλθηκε από το|נשלח מה-|[أا]ُ?رسلت? من الـ?|[发發来來]自(我的)?"
)
STOCK_SIGNATURE = "|".join(
    (
        rf"(?:{_SENT_FROM}) ?{_PRODUCT}(?: của tôi| saya| μου| שלי|sta|ista)?",
        rf"(?:diese nachricht wurde )?(?:von meinem(?:/meiner)?|mit der|mit) {_PRODUCT}"
        rf"(?: mit {_PRODUCT})? gesendet",
        rf"[从從](?:我的|(?= ?windows)) ?{_PRODUCT} ?(?:发送|傳送|發送)",
        rf"(?:나의 |내 )?{_PRODUCT} ?(?:から送信|에서 (?:보냄|보냈습니다|보낸 메일입니다))",
        rf"{_PRODUCT}(?:-?\w{{0,3}}r[óő]l küldve|[’']\w+ gönderildi)",
        rf"(?:get|obtenir|télécharg(?:er|ez)|obtener|obter|baixe o|scarica|ottieni|hämta|hent|获取|取得"
        rf"|скачайте|получить) ?{_APP}",
        rf"{_APP} ?(?:beziehen|herunterladen|downloaden|を取得|を入手|다운로드)",
        rf"sent from my {_PRODUCT}(?: with {_PRODUCT})?\. please excuse (?:my |any )?(?:brevity|typos)",
        r"sent from (?:the all new aol app for (?:ios|android)|my blackberry.{0,30} on the \w+ network)",
        r"yahoo mail: search, organi[sz]e, conquer|签名由 ?网易邮箱大师 ?定制",
    )
)
