//! English, and the symbols that all languages share.

use super::{Cue, Language, Meaning as M};
use crate::checks::reply::values::value::{Dimension, Unit};

#[rustfmt::skip]
pub const WORDS: Language = &[
    ("zero", M::Numeral(0)), ("one", M::Numeral(1)), ("two|twice|both", M::Numeral(2)), ("three", M::Numeral(3)),
    ("four", M::Numeral(4)), ("five", M::Numeral(5)), ("six", M::Numeral(6)), ("seven", M::Numeral(7)),
    ("eight", M::Numeral(8)), ("nine", M::Numeral(9)), ("ten", M::Numeral(10)), ("eleven", M::Numeral(11)),
    ("twelve", M::Numeral(12)), ("thirteen", M::Numeral(13)), ("fourteen", M::Numeral(14)),
    ("fifteen", M::Numeral(15)), ("sixteen", M::Numeral(16)), ("seventeen", M::Numeral(17)),
    ("eighteen", M::Numeral(18)), ("nineteen", M::Numeral(19)), ("twenty", M::Numeral(20)), ("thirty", M::Numeral(30)),
    ("forty", M::Numeral(40)), ("fifty", M::Numeral(50)), ("sixty", M::Numeral(60)), ("seventy", M::Numeral(70)),
    ("eighty", M::Numeral(80)), ("ninety", M::Numeral(90)),
    ("hundred", M::Magnitude(2)), ("thousand", M::Magnitude(3)), ("lakh|lakhs", M::Magnitude(5)),
    ("million|mn|mio", M::Magnitude(6)), ("crore|crores", M::Magnitude(7)), ("billion|bn", M::Magnitude(9)),
    ("trillion", M::Magnitude(12)), ("k", M::MagnitudeLetter(3)), ("m", M::MagnitudeLetter(6)),
    ("b", M::MagnitudeLetter(9)), ("a|an", M::Article), ("half an|half a|half", M::Half),
    ("$|us$|€|£|¥|₹|₩|₽|₺|₪|₫|฿|usd|eur|gbp|jpy|cny|rmb|chf|cad|aud|nzd|hkd|sgd|inr|krw|sek|nok|dkk|pln|brl|mxn|\
      zar|aed|dollar|dollars|bucks|euro|euros|yen|yuan|rupees|francs", M::Currency),
    ("%|percent|per cent|percentage points|pct", M::Unit(Unit::Percent)),
    ("cent|cents|¢|pence|minor", M::Unit(Unit::CENT)),
    ("ms|millis|millisecond|milliseconds", M::Unit(Unit::MILLISECOND)),
    ("s|sec|secs|second|seconds", M::Unit(Unit::SECOND)), ("min|mins|minute|minutes", M::Unit(Unit::MINUTE)),
    ("h|hr|hrs|hour|hours", M::Unit(Unit::HOUR)), ("d|day|days|night|nights", M::Unit(Unit::DAY)),
    ("week|weeks", M::Unit(Unit::WEEK)), ("month|months", M::Unit(Unit::MONTH)),
    ("yr|yrs|year|years", M::Unit(Unit::YEAR)),
    ("byte|bytes", M::Unit(Unit::Measure(Dimension::Bytes, 1))),
    ("kb|kib|kilobytes", M::Unit(Unit::Measure(Dimension::Bytes, 1_000))),
    ("mb|mib|megabytes", M::Unit(Unit::Measure(Dimension::Bytes, 1_000_000))),
    ("gb|gib|gigabytes", M::Unit(Unit::Measure(Dimension::Bytes, 1_000_000_000))),
    ("tb|tib|terabytes", M::Unit(Unit::Measure(Dimension::Bytes, 1_000_000_000_000))),
    ("mm", M::Unit(Unit::Measure(Dimension::Length, 1_000))),
    ("cm", M::Unit(Unit::Measure(Dimension::Length, 10_000))),
    ("m|metre|metres|meter|meters", M::Unit(Unit::Measure(Dimension::Length, 1_000_000))),
    ("km|kilometre|kilometres|kilometer|kilometers", M::Unit(Unit::Measure(Dimension::Length, 1_000_000_000))),
    ("inch|inches", M::Unit(Unit::Measure(Dimension::Length, 25_400))),
    ("ft|foot|feet", M::Unit(Unit::Measure(Dimension::Length, 304_800))),
    ("mi|mile|miles", M::Unit(Unit::Measure(Dimension::Length, 1_609_344_000))),
    ("mg", M::Unit(Unit::Measure(Dimension::Mass, 1))),
    ("g|gram|grams", M::Unit(Unit::Measure(Dimension::Mass, 1_000))),
    ("kg|kilogram|kilograms", M::Unit(Unit::Measure(Dimension::Mass, 1_000_000))),
    ("oz|ounce|ounces", M::Unit(Unit::Measure(Dimension::Mass, 28_350))),
    ("lb|lbs|pound|pounds", M::Unit(Unit::Measure(Dimension::Mass, 453_592))),
    ("°c|℃|degrees celsius", M::Unit(Unit::CELSIUS)), ("°f|℉|degrees fahrenheit", M::Unit(Unit::FAHRENHEIT)),
    ("°|degrees|ml|litre|litres|liter|liters|mph|km/h|kw|kwh|mah|hz|khz|mhz|ghz|mbps|gbps|px|fps|rpm|kcal|\
      ns|µs", M::Unit(Unit::OTHER)),
    ("business|working|calendar|full|more|extra|additional", M::UnitQualifier), ("x|×|pcs", M::Classifier),
    ("st|nd|rd|th", M::OrdinalSuffix),
    ("january|jan", M::Month(1)), ("february|feb", M::Month(2)), ("march|mar", M::Month(3)),
    ("april|apr", M::Month(4)), ("may", M::Month(5)), ("june|jun", M::Month(6)), ("july|jul", M::Month(7)),
    ("august|aug", M::Month(8)), ("september|sept|sep", M::Month(9)), ("october|oct", M::Month(10)),
    ("november|nov", M::Month(11)), ("december|dec", M::Month(12)),
    ("monday", M::Weekday(1)), ("tuesday", M::Weekday(2)), ("wednesday", M::Weekday(3)), ("thursday", M::Weekday(4)),
    ("friday", M::Weekday(5)), ("saturday|weekend", M::Weekday(6)), ("sunday|weekend", M::Weekday(7)),
    ("tomorrow", M::Days(1)), ("next day|following day|day after|day later|overnight", M::Shift(1)),
    ("day after tomorrow", M::Days(2)),
    ("yesterday", M::Days(-1)), ("day before|previous day|day earlier", M::Shift(-1)),
    ("day before yesterday", M::Days(-2)),
    ("next week", M::Days(7)), ("last week", M::Days(-7)), ("next month", M::Months(1)),
    ("this month", M::Months(0)), ("last month|previous month", M::Months(-1)),
    ("next year", M::Months(12)), ("last year", M::Months(-12)),
    ("am|a.m.|a.m|in the morning", M::Meridiem(false)),
    ("pm|p.m.|p.m|in the afternoon|in the evening", M::Meridiem(true)), ("o'clock|o’clock", M::HourMark),
    ("noon|midday", M::Hour(12)), ("midnight", M::Hour(0)),
    ("z|utc|gmt", M::Zone(0)), ("bst|cet", M::Zone(60)), ("cest|eet", M::Zone(120)), ("ist", M::Zone(330)),
    ("sgt|hkt", M::Zone(480)), ("jst|kst", M::Zone(540)), ("aest", M::Zone(600)), ("edt", M::Zone(-240)),
    ("est|et|eastern|cdt", M::Zone(-300)), ("cst|ct|central time|mdt", M::Zone(-360)),
    ("mst|mt|mountain time|pdt", M::Zone(-420)), ("pst|pt|pacific", M::Zone(-480)),
    ("-|–|—|~|to|through|until|till", M::To), ("and|or|&", M::And), ("of", M::Of), ("is|are", M::Copula),
    ("at|and|or|to|for|from|in|is|on|of|as|with|through|until|was|will|would|works|instead|but|so|because",
     M::AfterDay),
    ("about|around|roughly|approximately|approx|nearly|almost|over|under|more than|less than|close to|at least|~|≈",
     M::Cue(Cue::Hedge)),
    ("ending in|ending with|ending|ends in|ends with|last four digits|last 4 digits|last four|••|...|…",
     M::Cue(Cue::Ending)),
    ("#|id|no.|number|code|reference|ref|zip|pin", M::Cue(Cue::Id)),
    ("step|option|task|part|phase|question", M::Cue(Cue::Label)),
    ("at|from|until|by|before|after|around|between", M::Cue(Cue::At)), ("the", M::Cue(Cue::The)),
    ("today|now|current|currently", M::Cue(Cue::Now)),
    ("=|more than|less than|\
      total|totals|totaling|totalling|subtotal|sum|altogether|overall|combined|together|in all|comes to|come to|\
      adds up|difference|plus|minus|times|additional|extra|more|less|cheaper|higher|lower|save|saves|saving|\
      savings|remaining|remainder|left|leaves|leaving|balance|net|refund|refunded|owe|due|charged|spent|spending|\
      expenses|average|mean|each|per|increase|increased|decrease|decreased|reduced|discount|new|tax|tip|share|up|\
      down|so|would be|will be", M::Cue(Cue::Arithmetic)),
    ("before|after|later|earlier|early|ahead|ends|end|finish|finishes|within|expires|due|deadline", M::Cue(Cue::Offset)),
    ("may want|may also want|might want|might also want|consider using|consider adding|consider setting|\
      how about|what about|suggest|recommend|propose|you could|we could|i could|work for you|work better|suit you",
     M::Cue(Cue::Proposal)),
    ("consider|try|create|add|you can|you might|you should|i can|i'll|i’ll|i will|shall i|should i|let me|\
      let's|would you like", M::Cue(Cue::Plan)),
    ("16-bit|32-bit|64-bit|128-bit|256-bit|response.json|res.json|np.log|math.log|\
      utf|sha|md|aes|rsa|iso|rfc|ieee|ecma|es|pep|base|int|uint|float|ipv|http|tls|oauth|ed|win|arm|amd|x86|i18n|\
      l10n|a11y|i16|i32|i64|u16|u32|u64|f32|f64|h264|h265|covid|401k|24/7|1080p|720p|node.js|vue.js|next.js|\
      react.js|express.js|three.js|d3.js|chart.js|asp.net|socket.io|console.log", M::Term),
    ("amount|amounts|total|subtotal|price|prices|cost|fee|fees|balance|refund|refunded|charge|charged|paid|sum|credit|\
      credited|debit|debited|payment|transferred|fare", M::MoneyKey),
    ("mid|top|pre|post|sub|under|over|early|late|last|next|first", M::Prefix),
    ("txt|md|rst|pdf|doc|docx|xls|xlsx|ppt|pptx|csv|tsv|json|jsonl|yaml|yml|toml|xml|html|css|scss|ini|cfg|conf|\
      lock|log|sql|db|sqlite|parquet|zip|tar|gz|png|jpg|jpeg|gif|svg|mp3|mp4|wav|mov|py|ipynb|rs|go|js|jsx|mjs|ts|\
      tsx|vue|java|kt|swift|rb|php|c|h|cc|cpp|hpp|cs|sh|proto|tf|exe", M::FileExtension),
    ("com|org|net|edu|gov|io|ai|dev|co|uk|de|fr|cn|jp|eu|ca|au|ch", M::TopLevelDomain),
];
