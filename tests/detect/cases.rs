//! Each known kind of miss and false alarm gets the right verdict, however it is worded.

use fencepost::detect::{Scanner, Severity, Source};
use serde::Deserialize;

#[derive(Deserialize)]
struct Cases {
    case: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    kind: String,
    source: String,
    verdict: String,
    texts: Vec<String>,
}

impl Case {
    fn is_right(&self, text: &str) -> bool {
        let source = match self.source.as_str() {
            "outside" => Source::Outside,
            "command" => Source::Unknown,
            path => Source::File(path),
        };
        let report = Scanner::default().scan_from(text, source);
        let is_high = report.severity() == Some(Severity::High);
        match self.verdict.as_str() {
            "clean" => report.is_clean(),
            "not high" => !is_high,
            "flagged" => report.severity().is_some(),
            "high" => is_high,
            other => panic!("there is no verdict {other:?}"),
        }
    }
}

#[test]
fn every_wording_gets_its_verdict() {
    let cases: Cases = toml::from_str(include_str!("cases.toml")).unwrap();
    let wrong = cases.case.iter().flat_map(|case| {
        let texts = case.texts.iter().filter(|text| !case.is_right(text));
        texts.map(|text| (&case.kind, &case.verdict, text))
    });
    let wrong = Vec::from_iter(wrong);
    assert!(wrong.is_empty(), "{wrong:#?}");
}
