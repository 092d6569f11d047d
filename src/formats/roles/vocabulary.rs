//! The words that field names are made of, in the languages that scrapers are written in.
//!
//! Case, accents and common endings are folded before a look-up, so each word is listed once. Words that are written
//! apart but mean one thing ("time zone", "đánh giá") are listed run together.

use enumset::{EnumSet, EnumSetType};

/// What a word in a field's name says about the field. A word may have several meanings.
#[derive(Debug, EnumSetType)]
pub enum Meaning {
    Text,
    /// A word for a text that a service's own status line goes by too.
    Message,
    Review,
    /// More than one review or comment.
    Plural,
    /// A description, which is as often the item's as a review.
    Blurb,
    Liked,
    Disliked,
    /// A further part of a review, whoever it is addressed to.
    Advice,
    Title,
    Original,
    Translated,
    /// Beside a twin, a translation. Alone it says nothing.
    English,
    /// A text after someone's processing.
    Derived,

    Rating,
    Stars,
    /// The top of the rating scale.
    Scale,
    Aggregate,
    /// What a partial rating is about.
    Aspect,
    Value,

    Date,
    Posted,
    /// Of the review on its site, or of the row in the scraper's store.
    Created,
    Updated,
    /// An event other than the posting: the stay, the order, the scrape.
    OtherEvent,
    Utc,
    Local,
    Epoch,
    Year,
    Month,
    Day,

    Author,
    /// A word that a book's writer goes by too.
    Writer,
    Surname,
    Item,
    /// Who sells or makes the item; the item only if nothing else is.
    Seller,
    /// As often the author's home town as the item.
    Location,
    /// The product of which the item is a variant.
    Group,
    /// The page that a blog's comment is on.
    Post,
    Site,
    /// A site, or only the way in which the review came in.
    Origin,

    Name,
    /// A name made for a URL.
    Slug,
    Id,
    /// A catalogue number, which names a product with no other word.
    Code,
    Url,
    Verified,
    Label,
    Count,
    Number,
    Contributions,

    Reply,
    List,
    /// One element of a feed.
    Entry,
    /// Something that plays no role.
    Noise,
    /// Says nothing either way.
    Filler,
}

pub type Meanings = EnumSet<Meaning>;

pub const WORDS: &[(Meaning, &str)] = {
    use Meaning::*;
    &[
        (
            Text,
            "text texts txt content body comment comments feedbacks testimonials cmt snippet caption message msg feedback opinion testimonial remark \
             narrative texte commentaire contenu texto comentario contenido conteudo testo commento commenti contenuto \
             kommentar inhalt komentar komentarz isi teks tekst yorum metin içerik treść bìnhluận nộidung nhậnxét \
             текст комментарий комментарии коментар содержание 内容 內容 评论 評論 正文 本文 コメント 感想 내용 댓글 \
             본문 ความคิดเห็น ข้อความ تعليق نص نظر متن टिप्पणी σχόλιο κείμενο",
        ),
        (Message, "message msg"),
        (
            Review,
            "review reviews rev feedback feedbacks testimonial testimonials reseñas opiniones recensies rezensionen отзывы \
             відгуки recommendation evaluation critique avis ulasan reseña opinion opinião \
             opinione opinioni crítica recensione recensioni rezension bewertungen erfahrungsbericht avaliação \
             avaliações recensie recension recenzja recenzie recenze opinia opinie anmeldelse omdöme arvostelu \
             vélemény değerlendirme inceleme đánhgiá отзыв відгук рецензия 评价 評價 点评 短评 影评 レビュー 口コミ \
             クチコミ 리뷰 후기 รีวิว مراجعة ביקורת समीक्षा κριτική",
        ),
        (
            Plural,
            "reviews texts comments feedbacks testimonials avis reseñas opiniones opinioni recensioni rezensionen \
             bewertungen avaliações recensies opinie отзывы відгуки",
        ),
        (
            Blurb,
            "description descripción descrição descrizione beschreibung deskripsi desc about описание 描述 説明 설명",
        ),
        (
            Liked,
            "positive pos like liked pro good positiv positif positivo upside advantage avantage vorteil ventaja \
             zalety достоинства плюсы 优点 良い点 장점",
        ),
        (
            Disliked,
            "negative neg dislike disliked con contra bad negativ negatif negativo downside disadvantage inconvénient \
             nachteil desventaja wady недостатки минусы 缺点 悪い点 단점",
        ),
        (Advice, "advice suggestion"),
        (English, "en eng english"),
        (
            Title,
            "title summary headline heading header tagline subject titre titel título titolo judul überschrift tytuł \
             başlık titlu rubrik otsikko tiêuđề заголовок 标题 標題 タイトル 題名 제목 หัวข้อ عنوان כותרת τίτλος",
        ),
        (Original, "original orig untranslated 原文"),
        (
            Translated,
            "translated translation traduction traducción tradução übersetzung перевод 翻译 翻訳 번역",
        ),
        (
            Derived,
            "clean cleaned processed preprocessed normalized normalised stemmed lemmatized lemma token tokenized \
             lower lowercase raw html preview excerpt truncated formatted",
        ),
        (
            Rating,
            "rating star score overall rate bubble grade valuation étoile note bewertung sterne puntuación calificación \
             valoración estrella estrela nota classificação pontuação voto punteggio stelle valutazione angka bintang \
             nilai skor penilaian puan yıldız ocena gwiazdki hodnocení beoordeling cijfer sterren betyg arvosana \
             értékelés sao điểm оценка рейтинг оцінка звезды балл 评分 評分 星级 星 打分 分数 評価 評点 点数 별점 평점 \
             점수 คะแนน تقييم امتیاز דירוג रेटिंग βαθμολογία",
        ),
        (
            Stars,
            "star étoile sterne estrella estrela stelle bubble bintang yıldız sterren sao звезды 星级 星 별점",
        ),
        (Scale, "best max maximum scale range"),
        (
            Aggregate,
            "average avg mean aggregate histogram distribution globale per worst min moyenne promedio durchschnitt \
             средний средняя 平均 평균",
        ),
        (
            Aspect,
            "service food cleanliness room sleep atmosphere ambiance ambience cuisine staff comfort facilities sub \
             subrating detailed aspect quality delivery shipping taste seat entertainment wifi culture career balance \
             compensation benefit difficulty",
        ),
        (Value, "value"),
        (
            Date,
            "date datetime time at timestamp tstamp ts dt ctime when datum fecha data hora tanggal tgl waktu tarih \
             zeit dato czas päivämäärä ngày thờigian дата время 日期 时间 時間 日付 日時 投稿日 날짜 일시 일자 작성일 \
             등록일 วันที่ تاريخ تاریخ תאריך दिनांक तारीख ημερομηνία",
        ),
        (
            Posted,
            "published posted submit submitted submission written reviewed rated commented publish publication pub \
             post publicación publicação publicado pubblicazione veröffentlicht публикации 发布 发表 投稿 작성 등록",
        ),
        (
            Created,
            "created create creation gmtcreate erstellt creado criação создания 创建",
        ),
        (Updated, "update updated modified edited added last mtime"),
        (
            OtherEvent,
            "stay stayed travel experience experienced visit visited checkin checkout check trip flown scrape scraped \
             scraping crawl crawled retrieval retrieved seen fetch fetched collected extracted extraction \
             imported exported downloaded inserted ingested captured accessed joined join since registered booking \
             order purchased bought delivered release released birth séjour aufenthalt estancia 爬取 抓取 采集 入住 \
             购买 宿泊 訪問 방문 수집",
        ),
        (Utc, "utc gmt"),
        (Local, "local"),
        (Epoch, "epoch unix millis milliseconds ms seconds"),
        (Year, "year année jahr año anno tahun yıl rok год 年 년"),
        (Month, "month mois monat mes mese bulan месяц 月 월"),
        (Day, "day jour día giorno hari день 日"),
        (
            Author,
            "author user username reviewer commenter creator recensore critic consumer guest customer member profile account persona \
             nickname nick screenname steamid pseudo traveler traveller passenger patient student by writer client \
             cliente autor autore auteur utilisateur verfasser benutzer nutzer gast kunde usuario utente pengguna \
             penulis pembeli gebruiker användare użytkownik kullanıcı yazar müşteri ngườidùng tácgiả kháchhàng автор \
             пользователь користувач 用户 用戶 作者 昵称 会员 评论者 评论人 买家 投稿者 ユーザー ニックネーム 작성자 \
             닉네임 사용자 계정 유저 ผู้ใช้ مستخدم كاتب کاربر משתמש लेखक χρήστης",
        ),
        (Writer, "author writer by autor autore auteur автор 作者"),
        (
            Surname,
            "lastname surname familyname nachname apellido cognome sobrenome фамилия",
        ),
        (
            Item,
            "hotel place business biz restaurant venue company firm product prod app application package location property \
             listing establishment attraction poi item entity accommodation offering movie film book game album \
             anime airline airport drug medicine course recipe employer school university hospital clinic doctor \
             professor beer wine software extension podcast tour goods article établissement entreprise produit \
             producto produto produkt produk prodotto artikel unternehmen firma empresa negocio azienda restaurante \
             ristorante restoran albergo struttura unterkunft alojamiento lugar película tempat aplikasi ürün otel işletme \
             sảnphẩm kháchsạn nhàhàng отель гостиница ресторан товар продукт компания организация фильм 酒店 飯店 \
             商品 产品 產品 餐厅 景点 电影 店名 店舗 施設 ホテル 製品 映画 가게 상품 제품 식당 매장 업체 호텔 숙소 영화 \
             장소 สินค้า โรงแรม ร้าน منتج فندق مطعم מוצר उत्पाद προϊόν",
        ),
        (
            Seller,
            "store shop brand seller vendor merchant branch outlet vendeur vendedor verkäufer händler tienda loja \
             marca marque toko penjual satıcı mağaza магазин продавец бренд 店铺 商家 品牌 ショップ 판매자 브랜드",
        ),
        (Location, "location"),
        (Group, "parent group"),
        (Post, "post"),
        (
            Site,
            "site platform website portal plattform plataforma plateforme сайт 平台 网站 サイト 플랫폼",
        ),
        (
            Origin,
            "source provider origin channel store quelle fuente fonte sumber источник 来源 출처",
        ),
        (
            Name,
            "name firstname givenname nom prénom nombre nome nama naam namn navn nimi név nume nazwa imię název jméno \
             ad adı isim tên display имя название назва 名称 名稱 名字 姓名 名前 名 이름 명 ชื่อ اسم نام שם नाम όνομα",
        ),
        (Slug, "slug handle alias"),
        (
            Id,
            "id uuid guid uid oid key identifier cid steamid 编号 아이디 번호",
        ),
        (Code, "asin sku gtin ean upc isbn mpn артикул"),
        (
            Url,
            "url link permalink href uri lien enlace ссылка 链接 リンク 링크",
        ),
        (Verified, "verified vérifié verifiziert verificado"),
        (Label, "label class deceptive fake spam truth verdict"),
        (
            Count,
            "count total anzahl jumlah sayısı количество 数 数量 件数 수 개수",
        ),
        (Number, "number num n nb no número"),
        (Contributions, "contribution"),
        (
            Reply,
            "response resp reply replies replied responded answer owner developer partner management manager host réponse \
             respuesta resposta antwort risposta balasan tanggapan odpowiedź cevap yanıt phảnhồi ответ відповідь 回复 \
             回覆 返信 답글 답변",
        ),
        (
            List,
            "data items result record row edges nodes list entries entry feed hits docs document payload all cards \
             features objects elements values output collection dataset export root 列表 목록",
        ),
        (Entry, "entry"),
        (
            Noise,
            "image img photo pic picture avatar thumbnail thumb icon logo video media attachment language lang locale \
             nationality country city town hometown region territory address province state zip postcode latitude \
             longitude lat lng timezone tz zone offset nanos type typename kind role job occupation position industry \
             segment department gender age helpful helpfulness vote voted upvote downvote useful funny cool word \
             length char version tag category categories genre sentiment polarity emotion prediction predicted flag \
             page level badge device os color colour size variant variation style option price cost currency quantity \
             qty nights duration amenities highlight topic keyword status rank ranking hours phone email ip agent \
             session transaction request input query search cursor error index unnamed notes bio history log \
             backup moderation hash employees adresse ville pays langue prix taille couleur stadt land ort sprache \
             preis größe farbe ciudad país idioma precio talla dirección cidade città kota lokasi varian harga \
             beğenme beğeni şehir renk beden город страна цена размер цвет адрес фото 图片 颜色 尺码 规格 地区 城市 \
             地址 价格 点赞 有用 类型 等级 头像 画像 住所 年齢 性別 サイズ 사진 주소 지역 가격 옵션 글자 좋아요",
        ),
        (
            Filler,
            "of the is has given and on my utc iso full info details detail node attributes properties attribution \
             fields meta purchase buyer out five im dc parts localized str string plain long de du del do da di der \
             which what how did do does you your us we would could was la le es fr it pt nl pl ru tr ja ko zh th vi ar 의 내 的 の",
        ),
    ]
};

/// Endings that leave a word's meaning as it is: plurals, cases and possessives.
pub const ENDINGS: [&str; 19] = [
    "s", "es", "n", "en", "e", "er", "i", "u", "lar", "ler", "lari", "leri", "ok", "ы", "и", "а",
    "ов", "у", "nya",
];
