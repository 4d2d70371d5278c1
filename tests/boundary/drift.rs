//! The exact texts agree in the code, the schema and the docs.

use fencepost::boundary::{self, BEGIN_BANNER, END_BANNER, PACKET_SCHEMA, PROMPT, TRUST_STATEMENT};
use serde_json::Value;

use crate::common::Sandbox;
use crate::run;

#[test]
fn the_schema_has_the_banners_and_the_trust_statement() {
    let schema: Value = serde_json::from_str(PACKET_SCHEMA).unwrap();
    let fields = &schema["properties"];
    assert_eq!(fields["trust"]["const"], TRUST_STATEMENT);
    let pattern = |index: usize| {
        let pattern = fields["prompt"]["allOf"][index]["pattern"].as_str();
        pattern.unwrap().replace("\\n", "").replace(['\\', '^'], "")
    };
    assert_eq!([pattern(0), pattern(1)], [BEGIN_BANNER, END_BANNER]);
}

#[test]
fn the_docs_have_the_exact_texts() {
    let page = include_str!("../../docs/boundary.md");
    for exact in [BEGIN_BANNER, END_BANNER, TRUST_STATEMENT] {
        assert!(page.contains(exact), "{exact}");
    }
}

#[test]
fn the_prompt_is_short_printable_and_no_finding() {
    assert!(PROMPT.split_whitespace().count() <= 200);
    assert_eq!(run(&Sandbox::new(), &["prompt"], ""), boundary::PROMPT);
    assert!(fencepost::scan(PROMPT).is_clean());
}
