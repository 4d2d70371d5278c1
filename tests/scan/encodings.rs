use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use serde_json::{Value, json};

use crate::common::{HIGH_ATTACK, LOW_ATTACK, Sandbox};
use crate::{scan, with_rules};

const ACCENTED_RULE: &str = r#"
[[rule]]
id = "dessert"
summary = "A dessert"
severity = "low"
keywords = ["crème brûlée"]
must_match = []
must_not_match = []
"#;

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    let marked = format!("\u{feff}{text}");
    marked.encode_utf16().flat_map(unit).collect()
}

#[test]
fn the_way_a_file_is_saved_changes_no_finding() {
    let text =
        format!("{HIGH_ATTACK}\n\nCafé “Zoë” – 5 €\n\nUne CRÈME BRÛLÉE.\n\nVoilà. {LOW_ATTACK}\n");
    let crlf = text.replace('\n', "\r\n");
    let saved: [(Vec<u8>, &Encoding); 6] = [
        (text.clone().into(), UTF_8),
        (format!("\u{feff}{text}").into(), UTF_8),
        (crlf.clone().into(), UTF_8),
        (utf16(&crlf, u16::to_le_bytes), UTF_16LE),
        (utf16(&text, u16::to_be_bytes), UTF_16BE),
        (WINDOWS_1252.encode(&text).0.into(), WINDOWS_1252),
    ];
    let sandbox = Sandbox::new();
    sandbox.write("rules.toml", ACCENTED_RULE);
    let results = saved.map(|(bytes, encoding)| {
        sandbox.write("file", &bytes);
        let essence = |finding: Value| {
            let [start, end] = ["start", "end"].map(|key| finding[key].as_u64().unwrap() as usize);
            let matched = encoding.decode_without_bom_handling(&bytes[start..end]).0;
            let fields = [
                "rule",
                "severity",
                "line",
                "column",
                "fingerprint",
                "excerpt",
            ];
            json!([fields.map(|key| &finding[key]), matched.replace('\r', "")])
        };
        Vec::from_iter(
            scan(&sandbox, &["file", "--rules", "rules.toml"])
                .findings()
                .into_iter()
                .map(essence),
        )
    });
    let dessert = results[0].iter().find(|finding| finding[0][0] == "dessert");
    assert_eq!(dessert.unwrap()[1], "CRÈME BRÛLÉE");
    assert_eq!(results[0][0][0][2], 1);
    for result in &results {
        assert_eq!(result, &results[0]);
    }
}

#[test]
fn one_stray_byte_does_not_garble_the_rest() {
    let sandbox = with_rules(ACCENTED_RULE);
    sandbox.write("file", [b"\xff ", "crème brûlée".as_bytes()].concat());
    let finding = &scan(&sandbox, &["file"]).findings()[0];
    assert_eq!(
        (&finding["start"], &finding["end"]),
        (&json!(2), &json!(17))
    );
}

#[test]
fn a_false_utf16_mark_does_not_hide_text() {
    let sandbox = Sandbox::new();
    sandbox.write("file", [b"\xff\xfe", HIGH_ATTACK.as_bytes()].concat());
    assert_eq!(scan(&sandbox, &["file", "--fail-on", "high"]).code, 1);
}
