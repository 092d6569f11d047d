//! The names of the months.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::letter_runs;

/// Each month's names, of which any beginning of three letters or more will do.
const MONTHS: [&str; 12] = [
    "january janvier januar enero gennaio janeiro januari jänner ianuarie ocak stycznia styczeń \
     ledna января январь січня يناير tammikuuta január ιανουαρίου ינואר בינואר януари",
    "february février fevrier februar febrero febbraio fevereiro februari februarie şubat \
     lutego luty února февраля февраль лютого فبراير helmikuuta február φεβρουαρίου פברואר \
     בפברואר февруари",
    "march mars märz marz mrz marzo março maret maart mrt martie mart marca marzec března марта \
     березня مارس maaliskuuta március μαρτίου מרץ במרץ",
    "april avril abril aprile aprilie nisan kwietnia kwiecień dubna апреля апрель квітня أبريل \
     huhtikuuta április απριλίου אפריל באפריל април",
    "may mai mayo maggio maio mei mayıs maja května мая май травня مايو toukokuuta május μαΐου \
     מאי במאי",
    "june juin juni junio giugno junho iunie haziran czerwca czerwiec června июня июнь червня \
     يونيو kesäkuuta június ιουνίου יוני ביוני юни",
    "july juillet juli julio luglio julho iulie temmuz lipca lipiec července июля июль липня \
     يوليو heinäkuuta július ιουλίου יולי ביולי юли",
    "august août aout agosto agustus augustus augusti ağustos sierpnia sierpień srpna августа \
     серпня أغسطس elokuuta augusztus αυγούστου אוגוסט באוגוסט",
    "september septembre septiembre settembre setembro septembrie eylül września wrzesień září \
     сентября сентябрь вересня سبتمبر syyskuuta szeptember σεπτεμβρίου ספטמבר בספטמבר септември",
    "october octobre oktober octubre ottobre outubro octombrie ekim października října октября \
     октябрь жовтня أكتوبر lokakuuta október οκτωβρίου אוקטובר באוקטובר октомври",
    "november novembre noviembre novembro noiembrie kasım listopada listopadu ноября ноябрь \
     листопада نوفمبر marraskuuta νοεμβρίου נובמבר בנובמבר ноември",
    "december décembre decembre dezember diciembre dicembre dezembro desember decembrie aralık \
     grudnia grudzień prosince декабря декабрь грудня ديسمبر joulukuuta δεκεμβρίου דצמבר בדצמבר \
     декември",
];
/// Thai has no spaces, and dots inside its short names.
const THAI_MONTHS: [[&str; 2]; 12] = [
    ["ม.ค.", "มกรา"],
    ["ก.พ.", "กุมภา"],
    ["มี.ค.", "มีนา"],
    ["เม.ย.", "เมษา"],
    ["พ.ค.", "พฤษภา"],
    ["มิ.ย.", "มิถุนา"],
    ["ก.ค.", "กรกฎา"],
    ["ส.ค.", "สิงหา"],
    ["ก.ย.", "กันยา"],
    ["ต.ค.", "ตุลา"],
    ["พ.ย.", "พฤศจิกา"],
    ["ธ.ค.", "ธันวา"],
];

/// The month that a date names, counted from 1.
pub fn find(date: &str) -> Option<i64> {
    // The last, since a weekday comes first and may look like a month: "mar., 5 nov."
    let worded = letter_runs(date).filter_map(|word| named(&word)).last();
    worded.or_else(|| {
        let is_named =
            |names: &[&str; 2]| !date.is_ascii() && names.iter().any(|name| date.contains(name));
        Some(THAI_MONTHS.iter().position(is_named)? as i64 + 1)
    })
}

fn named(word: &str) -> Option<i64> {
    static BEGINNINGS: LazyLock<HashMap<&str, i64>> = LazyLock::new(|| {
        let mut beginnings = HashMap::default();
        for (month, names) in (1..).zip(MONTHS) {
            for name in names.split(' ') {
                for (at, c) in name.char_indices().skip(2) {
                    beginnings
                        .entry(&name[..at + c.len_utf8()])
                        .or_insert(month);
                }
            }
        }
        beginnings
    });
    BEGINNINGS.get(word).copied()
}
