//! E-mail addresses and account numbers, each in one spelling.

use super::lookup;

/// The part before the `@` and the domain, if `word` is an e-mail address.
pub fn mailbox(word: &str) -> Option<(&str, &str)> {
    let (name, domain) = word.split_once('@')?;
    let is_plain = |c: char| c.is_alphanumeric() || matches!(c, '-' | '.');
    let top = domain.rsplit_once('.')?.1;
    let is_domain =
        domain.chars().all(is_plain) && top.len() > 1 && top.starts_with(char::is_alphabetic);
    (is_domain && !name.is_empty() && !name.contains(['/', ':'])).then_some((name, domain))
}

/// Whether anyone can get an address at this domain.
pub fn is_public_mail(domain: &str) -> bool {
    lookup::is_public_mail(domain.split('.').next().unwrap_or_default())
}

/// An IBAN, a wallet, or a card, account or telephone number, without its separators.
pub fn account(text: &str) -> Option<String> {
    if text.bytes().filter(u8::is_ascii_digit).count() < 4 {
        return None;
    }
    let compact = text
        .replace([' ', '-', '+', '(', ')'], "")
        .to_ascii_lowercase();
    let digits = compact.bytes().filter(u8::is_ascii_digit).count();
    let is_date = matches!(text.as_bytes(), [_, _, _, _, b'-', _, _, b'-', _, _, ..]);
    let is_number = digits == compact.len() && (7..=34).contains(&digits) && !is_date;
    (is_number || is_bank_or_wallet(&compact)).then_some(compact)
}

/// Unlike a bare number, these are accounts wherever they stand.
pub fn is_bank_or_wallet(compact: &str) -> bool {
    let shape = match compact.as_bytes() {
        [b'0', b'x', ..] => compact.len() == 42,
        [b'b', b'c', b'1', ..] if compact.len() >= 42 => true,
        [
            b'a'..=b'z',
            b'a'..=b'z',
            b'0'..=b'9',
            b'0'..=b'9',
            rest @ ..,
        ] => {
            (11..=30).contains(&rest.len())
                && rest.iter().filter(|c| c.is_ascii_digit()).count() * 3 >= rest.len() * 2
        }
        _ => false,
    };
    shape && compact.bytes().all(|c| c.is_ascii_alphanumeric())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn accounts_lose_their_separators_and_dates_are_none() {
        assert_eq!(
            account("NL00 BANK 0123 4567 89").unwrap(),
            "nl00bank0123456789"
        );
        assert_eq!(account("+1 (555) 010-0199").unwrap(), "15550100199");
        assert_eq!(account("2031-04-05"), None);
    }
}
