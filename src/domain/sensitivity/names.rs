//! What a name says that a column holds.

use super::Sensitivity;
use crate::domain::{ColumnDef, ColumnType, TableDef, among, name_words};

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
/// Tables in which a card is a payment card.
const PAYMENTS: &str = "payment pay paid credit debit billing bank charge wallet";
/// Tables in which a token is a coin or a word.
const MARKETS: &str = "trade swap transfer price pool holding balance position market vocabulary word";
/// Tables in which a key or a hash is a secret.
const CREDENTIALS: &str = "api token credential secret password session auth";
/// Places where nobody lives. A shop, a seller or an office may well be somebody's home.
const PREMISES: &str = "restaurant store branch warehouse hotel cinema theater theatre museum library stadium \
    venue school hospital airport station factory";

impl Sensitivity {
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
        let words = name_words(&deunicode::deunicode(column));
        let is_flag = words.iter().any(|word| among("by via per", word));
        if words.len() > 1 && kind == ColumnType::Text && among("verified valid notify", &words[0]) {
            // `verified_phone` may be the number itself.
            let rest = Self::of_name(table, &words[1..].join("_"), kind);
            return if rest == Self::Contact { rest } else { Self::Ordinary };
        }
        // A gym's or a library's card is no secret, so a stored column's values decide.
        let is_other_card = names_any_card(&words)
            && kind == ColumnType::Text
            && !table.is_empty()
            && !is_about(table, PAYMENTS);
        let is_coin = words == ["token"] && is_about(table, MARKETS);
        if is_flag || is_other_card || is_coin || words.len() > 1 && among(ABOUT, &words[0]) {
            return Self::Ordinary;
        }
        let is_vague = matches!(&words[..], [word] if among("key hash digest", word));
        if is_vague && !kind.is_number() && is_about(table, CREDENTIALS) {
            return Self::Secret;
        }
        Self::of_ending(words, kind)
    }

    /// By the last word that is not one of the wrappers.
    fn of_ending(mut words: Vec<String>, kind: ColumnType) -> Self {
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

fn is_about(table: &str, subjects: &str) -> bool {
    name_words(table).iter().any(|word| among(subjects, word.trim_end_matches('s')))
}

pub(super) fn names_any_card(words: &[String]) -> bool {
    matches!(words, [card, rest @ ..] if card == "card" && rest.iter().all(|word| among("no num number", word)))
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
}
