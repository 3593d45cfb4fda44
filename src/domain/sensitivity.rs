//! Which columns hold secrets or personal contact details.

use std::net::Ipv4Addr;

use serde::{Deserialize, Serialize};

use super::{ColumnDef, ColumnType, TableDef, among, name_words};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sensitivity {
    #[default]
    Ordinary,
    /// E-mail addresses, phone numbers and street addresses.
    Contact,
    /// Passwords, hashes, tokens, keys, and card, account and national id numbers.
    Secret,
}

const SECRET_ENDINGS: &str = "password passwd pwd pw passphrase passcode passwordhash pwhash passhash \
    secret secrets salt token apikey privatekey secretkey accesskey accesstoken authtoken credential \
    credentials otp totp jwt cookie ssn nino cpf aadhaar cvv cvv2 cvc iban passport creditcard \
    cardnumber ccnum ccnumber passwort contrasena senha";
const SECRET_PHRASES: &str = "api_key private_key secret_key access_key signing_key encryption_key \
    license_key licence_key session_key ssh_key auth_key recovery_code recovery_codes backup_codes \
    reset_code security_code security_answer card_pin pin_hash pass_hash key_hash credit_card \
    card_number card_num card_no cc_number cc_num social_security national_id national_insurance \
    national_identity tax_id taxpayer_id passport_id drivers_license driver_license driving_licence \
    bank_account routing_number mot_de_passe";
const CONTACT_ENDINGS: &str = "email emails emailaddress phone phones phonenumber telephone tel \
    cellphone mobilephone homephone workphone fax msisdn address addr street streetaddress \
    addressline telefon telefono telefone correo courriel adresse direccion strasse";
const CONTACT_PHRASES: &str = "e_mail mobile_number mobile_no cell_number contact_number contact_no \
    street_name address_line addr_line";
/// Last words that leave a name's meaning as it was: `password_hash`, `phone_number`.
const WRAPPERS: &str = "hash hashed digest encrypted enc plain plaintext raw value text number num no \
    nr md5 sha1 sha256 bcrypt primary secondary home work mobile alt normalized normalised lower e164 \
    old new one two details";
/// First words of a flag or a figure about the thing: `has_password`, `num_emails`.
const ABOUT: &str = "is has have had no num n count total avg max min allow allows can use uses send \
    show hide needs requires require accepts wants notify verified valid per";
const NOT_PERSONAL: &str = "ip ipv4 ipv6 mac web url site memory contract wallet server host remote \
    network base wall";
const IDS: &str = "id ids uuid guid uid ref reference sha commit checksum etag revision url slug path file tx txn sk hk pk fk hashkey hashdiff";
/// Before `key`, words that make it a credential and not a warehouse's surrogate key.
const KEY_OWNERS: &str = "api app auth access activation client consumer hmac master private read reset \
    secret session shared stream webhook write";
/// Tables in which a card is a payment card.
const PAYMENTS: &str = "payment pay paid credit debit billing bank charge wallet";
/// Tables in which a token is a coin or a word.
const MARKETS: &str = "trade swap transfer price pool holding balance position market vocabulary word";
/// Places where nobody lives. A shop, a seller or an office may well be somebody's home.
const PREMISES: &str = "restaurant store branch warehouse hotel cinema theater theatre museum library stadium \
    venue school hospital airport station factory";
/// They make `1 TB Hard Drive` no street.
const HARDWARE: &str = "tb gb mb hard flash disk usb thumb wheel speed";
const STREET_WORDS: &str = "street st avenue ave road rd boulevard blvd lane ln drive dr way parkway \
    pkwy court ct place terrace highway hwy";
const KEY_PREFIXES: [&str; 12] = [
    "sk_live_",
    "sk_test_",
    "rk_live_",
    "sk-",
    "whsec_",
    "ghp_",
    "gho_",
    "github_pat_",
    "glpat-",
    "xoxb-",
    "xoxp-",
    "AKIA",
];

impl Sensitivity {
    pub fn is_ordinary(self) -> bool {
        self == Self::Ordinary
    }

    /// By what a column is called, or any member of its `ROW` type.
    pub fn of_column(table: &TableDef, column: &ColumnDef) -> Self {
        let row = column.declared_type.to_ascii_lowercase().find("row(");
        let members = row.map_or("", |start| &column.declared_type[start..]).split(['(', ')', ',']);
        let names = members.flat_map(|member| member.split('"').nth(1).or(member.split_whitespace().next()));
        let own = Self::of_name(&table.name, &column.name, column.kind);
        names.map(|name| Self::of_name("", name, ColumnType::Text)).fold(own, Self::max)
    }

    /// By what a column, or a JSON key, is called. Only the end of a name says what it holds:
    /// `work_email` is an address, and `email_opt_in` is not.
    pub fn of_name(table: &str, column: &str, kind: ColumnType) -> Self {
        use ColumnType::{Boolean, Date, Float, Time, Timestamp};
        if matches!(kind, Boolean | Date | Time | Timestamp | Float) {
            return Self::Ordinary;
        }
        let mut words = name_words(&deunicode::deunicode(column));
        let is_flag = words.iter().any(|word| among("by via per", word));
        if words.len() > 1 && kind == ColumnType::Text && among("verified valid notify", &words[0]) {
            // `verified_phone` may be the number itself.
            let rest = Self::of_name(table, &words[1..].join("_"), kind);
            return if rest == Self::Contact { rest } else { Self::Ordinary };
        }
        // A gym's or a library's card is no secret, so a stored column's values decide.
        let of_payments = || name_words(table).iter().any(|word| among(PAYMENTS, word.trim_end_matches('s')));
        if names_any_card(&words) && kind == ColumnType::Text && !table.is_empty() && !of_payments() {
            return Self::Ordinary;
        }
        let is_coin = words == ["token"]
            && name_words(table).iter().any(|word| among(MARKETS, word.trim_end_matches('s')));
        if is_flag || is_coin || words.len() > 1 && among(ABOUT, &words[0]) {
            return Self::Ordinary;
        }
        let of_secrets = || {
            let is_secret = |word: &String| {
                among("api token credential secret password session auth", word.trim_end_matches('s'))
            };
            name_words(table).iter().any(is_secret)
        };
        if matches!(&words[..], [word] if among("key hash digest", word)) && !kind.is_number() && of_secrets()
        {
            return Self::Secret;
        }
        while let Some(last) = words.last() {
            let bare = last.trim_end_matches(|letter: char| letter.is_ascii_digit());
            let joined = format!("_{}", words.join("_"));
            let joined = joined.trim_end_matches(|letter: char| letter.is_ascii_digit());
            let ends_with = |phrases: &str| {
                let mut rests = phrases.split(' ').filter_map(|phrase| joined.strip_suffix(phrase));
                rests.any(|rest| rest.ends_with('_'))
            };
            // As numbers, these are amounts or references to another table.
            let is_figure = kind.is_number()
                && (among("token salt cookie emails phones address street", bare)
                    || joined.ends_with("tax_id"));
            if is_figure {
                break;
            } else if among(SECRET_ENDINGS, bare) || ends_with(SECRET_PHRASES) || joined == "_pin" {
                return Self::Secret;
            } else if among(CONTACT_ENDINGS, bare) || ends_with(CONTACT_PHRASES) {
                let is_personal = !words.iter().any(|word| among(NOT_PERSONAL, word));
                return if is_personal { Self::Contact } else { Self::Ordinary };
            } else if joined == "_mobile" && !kind.is_number() {
                return Self::Contact;
            } else if !bare.is_empty() && !among(WRAPPERS, last) {
                break;
            }
            words.pop();
        }
        Self::Ordinary
    }

    /// By what a column's different values look like. A few stray ones do not decide it.
    pub fn of_values<'a>(values: impl IntoIterator<Item = &'a str>) -> Self {
        let (mut seen, mut secrets, mut cards, mut contacts) = (0, 0, 0, 0);
        for text in values.into_iter().map(str::trim).filter(|text| !text.is_empty()) {
            seen += 1;
            match Self::of_whole(text) {
                Self::Secret if is_card_number(text) => cards += 1,
                Self::Secret => secrets += 1,
                Self::Contact => contacts += 1,
                Self::Ordinary => {}
            }
        }
        // One long number in ten passes a card's check digit by chance.
        if secrets * 3 > seen || cards * 3 > seen * 2 {
            Self::Secret
        } else if contacts * 3 > seen {
            Self::Contact
        } else {
            Self::Ordinary
        }
    }

    /// The same, knowing that a column which names or joins rows may well hold hashes as ids.
    pub fn of_column_values<'a>(
        column: &str,
        is_key: bool,
        values: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let words = name_words(column);
        let values: Vec<&str> = values.into_iter().collect();
        let is_long = |text: &&str| text.bytes().filter(u8::is_ascii_digit).count() >= 12;
        if names_any_card(&words) && values.iter().any(is_long) {
            return Self::Secret;
        }
        let is_surrogate =
            matches!(&words[..], [.., owner, last] if last == "key" && !among(KEY_OWNERS, owner));
        let is_id = is_key || is_surrogate || words.iter().any(|word| among(IDS, word));
        let is_hash = |text: &str| is_hash(text) && !is_issued_key(text);
        Self::of_values(values.into_iter().map(|text| if is_id && is_hash(text) { "id" } else { text }))
    }

    /// The worst that one text is or, as a note may, mentions.
    pub fn of_text(text: &str) -> Self {
        if text.len() < 6 {
            return Self::Ordinary;
        }
        let words = text.split(|letter: char| letter.is_whitespace() || "<>\"',;()[]{}=".contains(letter));
        let numbers = text.split(|letter: char| !letter.is_ascii_digit() && !"+-(). ".contains(letter));
        let parts = words.chain(numbers).map(|part| part.trim_matches([' ', '.', ':']));
        let parts = parts.filter(|part| part.len() >= 6 && part.len() < text.len());
        parts.chain([text.trim()]).map(Self::of_whole).max().unwrap_or_default()
    }

    /// Whether one value, with no others to go by, can only be a secret or an e-mail address.
    pub fn is_unmistakable(text: &str) -> bool {
        let is_address = is_email(text) && !text.contains(['/', ':']) && !text.contains("@2x.");
        is_address
            || is_national_id(text)
            || is_iban(text)
            || is_credential(text) && (is_issued_key(text) || !is_hash(text))
    }

    fn of_whole(text: &str) -> Self {
        if is_credential(text) || is_card_number(text) || is_national_id(text) || is_iban(text) {
            Self::Secret
        } else if is_email(text) || is_phone(text) || is_street(text) {
            Self::Contact
        } else {
            Self::Ordinary
        }
    }
}

/// Whether `column` says where a place of business is: `stores.address`, or `locations.street` where
/// a location belongs to a restaurant and to nothing else.
pub fn is_address_of_premises(table: &TableDef, column: &ColumnDef) -> bool {
    let is_premises = |word: &String| {
        let spellings = [word.strip_suffix('s'), word.strip_suffix("es"), Some(word)];
        spellings.into_iter().flatten().any(|word| among(PREMISES, word))
    };
    let words = name_words(&column.name);
    let mut bare = words.iter().map(|word| word.trim_end_matches(|letter: char| letter.is_ascii_digit()));
    let is_address = bare.clone().any(|word| among("address street", word))
        && bare.all(|word| word.is_empty() || among("address street name line full", word));
    let belongs_to_premises = || {
        let keys = table.columns.iter().map(|own| name_words(&own.name));
        let owners = keys.filter_map(|words| match &words[..] {
            [.., owner, last] if last == "id" && owner != "location" => Some(is_premises(owner)),
            _ => None,
        });
        owners.reduce(|all, one| all && one) == Some(true)
    };
    is_address
        && !table.is_view()
        && match &name_words(&table.name)[..] {
            [only] if among("location locations", only) => belongs_to_premises(),
            [only] => is_premises(only),
            [owner, last] => is_premises(owner) && among("location locations", last),
            _ => false,
        }
}

fn names_any_card(words: &[String]) -> bool {
    matches!(words, [card, rest @ ..] if card == "card" && rest.iter().all(|word| among("no num number", word)))
}

fn is_credential(text: &str) -> bool {
    if text.len() < 20 {
        return false;
    }
    if text.contains("PRIVATE KEY-----") {
        return true;
    }
    if text.contains(' ') {
        return false;
    }
    let is_crypt = ["$", "pbkdf2", "scrypt", "SCRAM-"].iter().any(|start| text.starts_with(start))
        && text.matches(['$', ':']).count() >= 3;
    let has_login = text.split_once("://").and_then(|(_, rest)| rest.split('/').next()?.split_once('@'));
    is_crypt
        || is_hash(text)
        || has_login.is_some_and(|(login, _)| login.contains(':'))
        || is_issued_key(text)
}

fn is_issued_key(text: &str) -> bool {
    let has_prefix = KEY_PREFIXES.iter().any(|prefix| text.starts_with(prefix));
    text.starts_with("eyJ") && text.contains('.')
        || has_prefix && text.bytes().any(|byte| byte.is_ascii_digit())
}

/// A digest, or a long run of random characters.
fn is_hash(text: &str) -> bool {
    let has = |test: fn(&u8) -> bool| text.as_bytes().iter().any(test);
    let is_digest = matches!(text.len(), 32 | 40 | 56 | 64 | 96 | 128)
        && text.bytes().all(|byte| byte.is_ascii_hexdigit())
        && has(u8::is_ascii_alphabetic);
    let is_random = text.len() >= 32
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=_-.".contains(&byte))
        && has(u8::is_ascii_uppercase)
        && has(u8::is_ascii_lowercase)
        && {
            let class = |byte: u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
            let changes = text.as_bytes().windows(2).filter(|pair| class(pair[0]) != class(pair[1]));
            changes.count() * 5 > text.len() * 2
        };
    is_digest || is_random
}

fn is_card_number(text: &str) -> bool {
    if !(15..=19).contains(&text.len()) || !text.bytes().all(|byte| b"0123456789 -".contains(&byte)) {
        return false;
    }
    let digits: Vec<u32> = text.chars().filter_map(|letter| letter.to_digit(10)).collect();
    let weigh =
        |(place, digit): (usize, &u32)| if place % 2 == 1 { digit * 2 % 10 + digit / 5 } else { *digit };
    matches!((digits.len(), digits.first()), (15, Some(3)) | (16, Some(2..=6)))
        && digits.iter().rev().enumerate().map(weigh).sum::<u32>() % 10 == 0
}

/// Whether `text` has a digit wherever `pattern` has a 9, and is otherwise the same.
fn fits(text: &str, pattern: &str) -> bool {
    let same = |(byte, wanted): (u8, u8)| if wanted == b'9' { byte.is_ascii_digit() } else { byte == wanted };
    text.len() == pattern.len() && text.bytes().zip(pattern.bytes()).all(same)
}

fn is_national_id(text: &str) -> bool {
    fits(text, "999-99-9999") || fits(text, "999.999.999-99")
}

fn is_iban(text: &str) -> bool {
    let starts_right = matches!(text.as_bytes(), [b'A'..=b'Z', b'A'..=b'Z', b'0'..=b'9', b'0'..=b'9', ..]);
    if !starts_right || !(15..=42).contains(&text.len()) {
        return false;
    }
    let mut moved = text[4..].chars().chain(text[..4].chars()).filter(|letter| *letter != ' ');
    let remainder = moved.try_fold(0, |sum, letter| {
        letter.to_digit(36).map(|digit| (sum * if digit > 9 { 100 } else { 10 } + digit) % 97)
    });
    remainder == Some(1)
}

fn is_email(text: &str) -> bool {
    let Some((name, host)) = text.split_once('@') else { return false };
    let ending = host.rsplit_once('.').map_or("", |(_, ending)| ending);
    !name.is_empty() && !text.contains(' ') && ending.len() >= 2 && ending.chars().all(char::is_alphabetic)
}

fn is_phone(text: &str) -> bool {
    if !(9..=22).contains(&text.len()) || !text.bytes().all(|byte| b"0123456789+-(). ".contains(&byte)) {
        return false;
    }
    let digits = text.bytes().filter(u8::is_ascii_digit).count();
    let is_decimal = text.matches('.').count() == 1 && !text.contains([' ', '-']);
    let is_marked = text.starts_with('+') || text.starts_with('(') && !text.ends_with(')');
    let is_national =
        text.starts_with('0') && text.contains(' ') && !text.contains(['-', '.']) && digits >= 10;
    (9..=15).contains(&digits)
        && !is_decimal
        && text.parse::<Ipv4Addr>().is_err()
        && (is_marked
            || is_national
            || ["999-999-9999", "999.999.9999", "999 999 9999", "9-999-999-9999"]
                .iter()
                .any(|pattern| fits(text, pattern)))
}

fn is_street(text: &str) -> bool {
    if !text.starts_with(|letter: char| letter.is_ascii_digit()) {
        return false;
    }
    let mut words = text.split([' ', ',', '.']).filter(|word| !word.is_empty());
    words.next().is_some_and(|number| number.len() <= 6)
        && !words.clone().any(|word| among(HARDWARE, &word.to_lowercase()))
        && words.skip(1).take(4).any(|word| among(STREET_WORDS, &word.to_lowercase()))
}

#[cfg(test)]
mod tests {
    use super::Sensitivity::{Contact, Ordinary, Secret};
    use super::*;

    #[test]
    fn names_are_judged_by_their_endings() {
        let cases = [
            (
                Secret,
                "password PasswordHash hashed_password api_key refresh_token ssn credit_card_number pin tax_id",
            ),
            (Secret, "client_secret password_salt NationalIDNumber passport_no iban"),
            (Contact, "Email work_email email_address Phone phone_number Fax address address2 mobile"),
            (Contact, "BillingAddress address_line_1 AddressLine2 street contact_no Teléfono"),
            (Ordinary, "email_opt_in address_id token_count phone_model key password_changed_at has_email"),
            (Ordinary, "ip_address input_tokens card_type email_status sort_key notify_by_email number"),
        ];
        for (class, names) in cases {
            for name in names.split(' ') {
                assert_eq!(Sensitivity::of_name("settings", name, ColumnType::Text), class, "{name}");
            }
        }
        assert_eq!(Sensitivity::of_name("api_keys", "key", ColumnType::Text), Secret);
        assert_eq!(Sensitivity::of_name("lines", "tax_id", ColumnType::Integer), Ordinary);
        assert_eq!(Sensitivity::of_name("consents", "email", ColumnType::Boolean), Ordinary);
    }

    #[test]
    fn content_is_judged_whatever_the_name() {
        let cases = [
            (Secret, "$2b$12$abcdefghijklmnopqrstuv|8cb2237d0679ca88db6464eac60da96345513964|078-05-1120"),
            (Secret, "4111 1111 1111 1111|GB82 WEST 1234 5698 7654 32|postgres://app:hunter2@db/main"),
            (Contact, "ana@example.com|+55 (12) 3923-5555|(415) 555-0100|415-555-0100|47 Mill Lane"),
            (Ordinary, "2024-01-02 12:15:27|INV-100001|1704100000000|tx_657344a|10.20.30.40|$1,200|@ana"),
            (Ordinary, "123e4567-e89b-12d3-a456-426614174000|+12.3456789012|2 Minutes To Midnight"),
        ];
        for (class, texts) in cases {
            for text in texts.split('|') {
                assert_eq!(Sensitivity::of_values([text]), class, "{text}");
                assert_eq!(Sensitivity::of_text(text), class, "{text}");
            }
        }
    }

    #[test]
    fn a_stray_address_marks_its_text_but_not_its_column() {
        let notes = ["Call back", "Paid", "Write to <ana@example.com>.", "Ring 415-555-0100 first"];
        assert_eq!(Sensitivity::of_values(notes), Ordinary);
        assert_eq!(notes.map(Sensitivity::of_text), [Ordinary, Ordinary, Contact, Contact]);
    }
}
