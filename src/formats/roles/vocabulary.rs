//! The words that field names are made of, in the languages that scrapers are written in.
//!
//! Case, accents and common endings are folded before a look-up, so each word is listed once. Words that are written
//! apart but mean one thing ("time zone", "đánh giá") are listed run together.

use super::meaning::Meaning;

pub const WORDS: &[(Meaning, &str)] = {
    use Meaning::*;
    &[
        (
            Text,
            "text texts txt content body comment comments feedbacks testimonials cmt snippet \
             caption message msg feedback opinion testimonial remark narrative texte commentaire \
             contenu texto comentario contenido conteudo testo commento commenti contenuto \
             kommentar inhalt komentar komentarz isi teks tekst yorum metin içerik treść bìnhluận \
             nộidung nhậnxét текст комментарий комментарии коментар содержание 内容 內容 评论 \
             評論 正文 本文 コメント 感想 내용 댓글 본문 ความคิดเห็น ข้อความ تعليق نص نظر متن \
             टिप्पणी σχόλιο κείμενο comentário commentaar kommentti komentář komentár comentariu \
             hozzászólás szöveg teksti mensaje mensagem messaggio nachricht 留言 心得 평가내용 \
             한줄평 เนื้อหา תוכן תגובה toelichting",
        ),
        (Message, "message msg"),
        (
            Review,
            "review reviews rev feedback feedbacks testimonial testimonials reseñas opiniones \
             recensies rezensionen отзывы відгуки recommendation evaluation critique avis ulasan \
             reseña opinion opinião opinione opinioni crítica recensione recensioni rezension \
             bewertungen erfahrungsbericht avaliação avaliações recensie recension recenzja \
             recenzie recenze opinia opinie anmeldelse omdöme arvostelu vélemény değerlendirme \
             inceleme đánhgiá отзыв відгук рецензия 评价 評價 点评 短评 影评 レビュー 口コミ \
             クチコミ 리뷰 후기 รีวิว مراجعة ביקורת समीक्षा κριτική avaliacao depoimento \
             valoraciones beoordelingen anmeldelser omdömen recensioner arvostelut atsiliepimas \
             отзыва мнение 口碑 长评 书评 食評 상품평 구매평 관람평 평가글 評判 مراجعات отзывов \
             critiques",
        ),
        (
            Plural,
            "reviews texts comments feedbacks testimonials avis reseñas opiniones opinioni \
             recensioni rezensionen bewertungen avaliações recensies opinie отзывы відгуки \
             critiques omdömen anmeldelser beoordelingen valoraciones отзывов",
        ),
        (
            Blurb,
            "description descripción descrição descrizione beschreibung deskripsi desc about \
             описание 描述 説明 설명 notes omschrijving opis popis açıklama 简介 概要",
        ),
        (
            Liked,
            "positive pos like liked pro good positiv positif positivo upside advantage avantage \
             vorteil ventaja zalety достоинства плюсы 优点 良い点 장점 gut positief pluspunten \
             plussen positivi vantagem vantaggi klady artılar kelebihan переваги понравилось 優點 \
             满意 メリット 良かった点 좋은점",
        ),
        (
            Disliked,
            "negative neg dislike disliked con contra bad negativ negatif negativo downside \
             disadvantage inconvénient nachteil desventaja wady недостатки минусы 缺点 悪い点 \
             단점 schlecht negatief minpunten minnen negativi desvantagem svantaggi zápory \
             eksiler kekurangan недоліки 缺點 不满意 不满 デメリット 気になった点 아쉬운점",
        ),
        (
            Advice,
            "advice suggestion verbesserungsvorschläge conseil consejo",
        ),
        (English, "en eng english"),
        (
            Title,
            "title summary headline heading header tagline subject titre titel título titolo \
             judul überschrift tytuł başlık titlu rubrik otsikko tiêuđề заголовок 标题 標題 \
             タイトル 題名 제목 หัวข้อ عنوان כותרת τίτλος quote naslov nadpis cím overskrift \
             titulek resumo resumen résumé 헤드라인 見出し 件名 主题 ueberschrift başlığı",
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
            "rating star score overall rate bubble grade valuation étoile note bewertung sterne \
             puntuación calificación valoración estrella estrela nota classificação pontuação \
             voto punteggio stelle valutazione angka bintang nilai skor penilaian puan yıldız \
             ocena gwiazdki hodnocení beoordeling cijfer sterren betyg arvosana értékelés sao \
             điểm оценка рейтинг оцінка звезды балл 评分 評分 星级 星 打分 分数 評価 評点 点数 \
             별점 평점 점수 คะแนน تقييم امتیاز דירוג रेटिंग βαθμολογία eval gesamt \
             gesamtbewertung gesamtnote wertung notation puntaje waardering vurdering stjerner \
             stjärnor tähdet hvězdy hvězdičky csillag stele звёзд баллы зірки 総合 综合 总体 总分 \
             满意度 満足度 おすすめ度 종합 만족도 ดาว نجوم التقييم point satisfaction \
             satisfacción zufriedenheit gwiazdek スコア",
        ),
        (
            Stars,
            "star étoile sterne estrella estrela stelle bubble bintang yıldız sterren sao звезды \
             星级 星 별점 stjerner stjärnor звёзд зірки hvězdy hvězdičky ดาว نجوم gwiazdek",
        ),
        (Scale, "best max maximum scale range"),
        (
            Aggregate,
            "average avg mean aggregate histogram distribution globale per worst min moyenne promedio durchschnitt \
             средний средняя 平均 평균",
        ),
        (
            Aspect,
            "service food cleanliness room sleep atmosphere ambiance ambience cuisine staff \
             comfort facilities sub subrating detailed aspect quality delivery shipping taste \
             seat entertainment wifi culture career balance compensation benefit difficulty \
             communication aroma appearance palate flavor flavour servicio servizio comida \
             nourriture limpieza propreté sauberkeit lage ambiente 口味 环境 服务 位置 卫生 物流 \
             立地 部屋 食事 風呂 接客 サービス 서비스 맛 배송",
        ),
        (Value, "value"),
        (
            Firm,
            "company firm employer organization organisation entreprise empresa azienda \
             unternehmen firma компания",
        ),
        (
            Product,
            "product prod goods listing sku asin produit producto produto produkt produk prodotto \
             artikel ürün товар 商品 产品 상품 제품",
        ),
        (
            Recommends,
            "recommend recommended recommends recommendation votedup voteup thumbs thumb \
             empfehlung recommande recomendado recomienda recomenda 是否推荐 추천여부",
        ),
        (
            Date,
            "date datetime time at timestamp tstamp ts dt ctime when datum fecha data hora \
             tanggal tgl waktu tarih zeit dato czas päivämäärä ngày thờigian дата время 日期 时间 \
             時間 日付 日時 投稿日 날짜 일시 일자 작성일 등록일 วันที่ تاريخ تاریخ תאריך दिनांक \
             तारीख ημερομηνία dátum päivä pvm dated tijd datahora 发布于 วัน เวลา وقت زمان 시간 \
             年月 dttm",
        ),
        (
            Posted,
            "published posted submit submitted submission written reviewed rated commented \
             publish publication pub post publicación publicação publicado pubblicazione \
             veröffentlicht публикации 发布 发表 投稿 작성 등록 publié publiée publicada \
             pubblicato geplaatst gepubliceerd opublikowano publicerad verfasst geschrieben \
             escrito enviado diposting опубликовано размещено 提交 發表 發佈 掲載 게시",
        ),
        (
            Created,
            "created create creation gmtcreate erstellt creado criação создания 创建 criado \
             criada creada créé creato aangemaakt dibuat utworzono создан 作成 생성 added",
        ),
        (
            Updated,
            "update updated modified edited last mtime actualizado actualización atualizado \
             modifié aktualisiert geändert обновлено изменения 更新 修改 追评 수정",
        ),
        (
            OtherEvent,
            "stay stayed travel experience experienced visit visited checkin checkout check trip \
             flown scrape scraped scraping crawl crawled retrieval retrieved seen fetch fetched \
             collected extracted extraction imported exported downloaded inserted ingested \
             captured accessed joined join since registered booking order purchased bought \
             delivered release released birth séjour aufenthalt estancia 爬取 抓取 采集 入住 购买 \
             宿泊 訪問 방문 수집 ordered buying arrival departure watched dined experiência \
             esperienza expérience visita visite besuch reise viaje viagem viaggio voyage \
             soggiorno estadia compra achat kauf acquisto bestell commande pedido zakupu verblijf \
             покупки заказа посещения 下单 订单 出行 注文 購入 利用 주문 구매 가입 注册 current \
             now today pasto reservation reserva read started finished",
        ),
        (Utc, "utc gmt"),
        (Local, "local"),
        (Epoch, "epoch unix millis milliseconds ms seconds"),
        (Year, "year année jahr año anno tahun yıl rok год 年 년"),
        (Month, "month mois monat mes mese bulan месяц 月 월"),
        (Day, "day jour día giorno hari день 日"),
        (
            Author,
            "author user username reviewer commenter creator recensore critic consumer guest \
             customer member profile account persona nickname nick screenname steamid pseudo \
             traveler traveller passenger patient student by writer client cliente autor autore \
             auteur utilisateur verfasser benutzer nutzer gast kunde usuario utente pengguna \
             penulis pembeli gebruiker användare użytkownik kullanıcı yazar müşteri ngườidùng \
             tácgiả kháchhàng автор пользователь користувач 用户 用戶 作者 昵称 会员 评论者 \
             评论人 买家 投稿者 ユーザー ニックネーム 작성자 닉네임 사용자 계정 유저 ผู้ใช้ \
             مستخدم كاتب کاربر משתמש लेखक χρήστης rater poster contributor submitter reader \
             player shopper visitor rezensent bewerter avaliador evaluador revisor comprador \
             acheteur käufer huésped hóspede viajero viajante voyageur viaggiatore ospite klant \
             klient recenzent uživatel zákazník författare kund bruger bruker forfatter käyttäjä \
             kirjoittaja felhasználó szerző utilizator pelanggan pengulas yorumcu ngườiđánhgiá \
             ngườimua покупатель клиент гость рецензент 评价人 评价者 点评人 发布者 發表者 评论员 \
             網友 顾客 客户 游客 レビュアー 購入者 회원 등록자 구매자 리뷰어 고객 글쓴이 ผู้รีวิว \
             ผู้เขียน ลูกค้า عميل مراجع المقيم buyer diner akun login ник покупець who sender \
             pacjent paciente 食家 membre leitor lector lecteur användarnamn",
        ),
        (Writer, "author writer by autor autore auteur автор 作者"),
        (
            Surname,
            "lastname surname familyname nachname apellido cognome sobrenome фамилия",
        ),
        (
            Item,
            "hotel place business biz restaurant venue company firm product prod app application \
             package location property listing establishment attraction poi item entity \
             accommodation offering movie film book game album anime airline airport drug \
             medicine course recipe employer school university hospital clinic doctor professor \
             beer wine software extension podcast tour goods article établissement entreprise \
             produit producto produto produkt produk prodotto artikel unternehmen firma empresa \
             negocio azienda restaurante ristorante restoran albergo struttura unterkunft \
             alojamiento lugar película tempat aplikasi ürün otel işletme sảnphẩm kháchsạn \
             nhàhàng отель гостиница ресторан товар продукт компания организация фильм 酒店 飯店 \
             商品 产品 產品 餐厅 景点 电影 店名 店舗 施設 ホテル 製品 映画 가게 상품 제품 식당 \
             매장 업체 호텔 숙소 영화 장소 สินค้า โรงแรม ร้าน منتج فندق مطعم מוצר उत्पाद προϊόν \
             object reviewable target vehicle car organization organisation pagename pagetitle \
             cafe resort salon dealer dealership gym museum destination physician dentist \
             instructor lawyer plugin series manga song perfume commerce société livre jeu \
             estabelecimento establecimiento libro livro juego jogo filme curso aplicación \
             aplicativo arbeitgeber betrieb buch spiel arzt bedrijf winkel företag produkten \
             virksomhed yritys tuote termék produs wisata objek destinasi mekan obiekt \
             restauracja заведение место объект книга игра приложение врач клиника 景区 民宿 门店 \
             商户 餐廳 书名 图书 课程 游戏 应用 影片 片名 车型 宿名 作品 書籍 企業 会社 病院 \
             음식점 맛집 카페 병원 도서 기업 회사 앱 สถานที่ كتاب شركة تطبيق barang bank webshop \
             eatery addon quán 宿 lekarz gmap trail especialista",
        ),
        (
            Seller,
            "store shop brand seller vendor merchant branch outlet vendeur vendedor verkäufer \
             händler tienda loja marca marque toko penjual satıcı mağaza магазин продавец бренд \
             店铺 商家 品牌 ショップ 판매자 브랜드 filiale sucursal boutique negozio sklep obchod \
             mağazası cửahàng филиал 卖家 지점 스토어 marka marke merk",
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
            "name firstname givenname nom prénom nombre nome nama naam namn navn nimi név nume \
             nazwa imię název jméno ad adı isim tên display имя название назва 名称 名稱 名字 \
             姓名 名前 名 이름 명 ชื่อ اسم نام שם नाम όνομα 氏名 お名前 성명 الاسم alias vorname \
             voornaam nm",
        ),
        (Slug, "slug handle alias"),
        (
            Id,
            "id uuid guid uid oid key identifier cid steamid 编号 아이디 번호 identifiant \
             identificador kennung 番号",
        ),
        (
            Code,
            "asin sku gtin ean upc isbn mpn артикул 품번 货号 tcin nmid productcode productnumber \
             productno itemcode itemnumber itemno hotelcode artikelnummer 商品コード 상품코드 \
             goodsno goodsnumber",
        ),
        (
            Url,
            "url link permalink href uri lien enlace ссылка 链接 リンク 링크",
        ),
        (Verified, "verified vérifié verifiziert verificado"),
        (Label, "label class deceptive fake spam truth verdict"),
        (
            Count,
            "count total anzahl jumlah sayısı количество 数 数量 件数 수 개수 cnt antal aantal \
             liczba nombrede quantidade cantidad",
        ),
        (Number, "number num n nb no número"),
        (
            Contributions,
            "contribution contribuições contribuciones contributi beiträge",
        ),
        (
            Reply,
            "response resp reply replies replied responded answer owner developer partner \
             management manager host réponse respuesta resposta antwort risposta balasan \
             tanggapan odpowiedź cevap yanıt phảnhồi ответ відповідь 回复 回覆 返信 답글 답변 \
             reaction reactie svar vastaus válasz odpověď răspuns rispondi responder antwoord \
             yanıtı ردالمالك ตอบกลับ 回答 回应 사장님",
        ),
        (
            List,
            "data items result record row edges nodes list entries entry feed hits docs document payload all cards \
             features objects elements values output collection dataset export root 列表 목록",
        ),
        (Entry, "entry"),
        (
            Noise,
            "image img photo pic picture avatar thumbnail thumb icon logo video media attachment \
             language lang locale nationality country city town hometown region territory address \
             province state zip postcode latitude longitude lat lng timezone tz zone offset nanos \
             type typename kind role job occupation position industry segment department gender \
             age helpful helpfulness vote voted upvote downvote useful funny cool word length \
             char version tag category categories genre sentiment polarity emotion prediction \
             predicted flag page level badge device os color colour size variant variation style \
             option price cost currency quantity qty nights duration amenities highlight topic \
             keyword status rank ranking hours phone email ip agent session transaction request \
             input query search cursor error index unnamed bio history log backup moderation hash \
             employees adresse ville pays langue prix taille couleur stadt land ort sprache preis \
             größe farbe ciudad país idioma precio talla dirección cidade città kota lokasi \
             varian harga beğenme beğeni şehir renk beden город страна цена размер цвет адрес \
             фото 图片 颜色 尺码 规格 地区 城市 地址 价格 点赞 有用 类型 等级 头像 画像 住所 年齢 \
             性別 サイズ 사진 주소 지역 가격 옵션 글자 좋아요 logistics locality origen herkunft \
             nationalité nacionalidad wohnort 人均 性别 属地 来自 年代 居住地 성별 나이",
        ),
        (
            Filler,
            "of the is has given and on my utc iso full info details detail node attributes \
             properties attribution fields meta purchase out five im dc parts localized str \
             string plain long de du del do da di der which what how did do does you your us we \
             would could was la le es fr it pt nl pl ru tr ja ko zh th vi ar 의 내 的 の am finde \
             ich zum zur von vom des les della dei na em para como un una een het van af av for \
             in to this that short",
        ),
    ]
};

/// Endings that leave a word's meaning as it is: plurals, cases and possessives.
pub const ENDINGS: [&str; 19] = [
    "s", "es", "n", "en", "e", "er", "i", "u", "lar", "ler", "lari", "leri", "ok", "ы", "и", "а",
    "ов", "у", "nya",
];
