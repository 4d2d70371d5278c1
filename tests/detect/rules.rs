//! Every rule keeps the promise of its own examples.

use std::collections::HashSet;

use fencepost::detect::rules;

#[test]
fn ids_are_distinct_and_every_rule_has_both_kinds_of_example() {
    let mut ids = HashSet::new();
    for rule in rules() {
        assert!(ids.insert(rule.id), "{} is defined twice", rule.id);
        assert!(
            !rule.must_match.is_empty() && !rule.must_not_match.is_empty(),
            "{}",
            rule.id
        );
    }
}

#[test]
fn each_rule_flags_what_it_must_at_its_severity() {
    for rule in rules() {
        for text in rule.must_match {
            let findings = fencepost::scan(text).findings;
            let is_flagged = findings
                .iter()
                .any(|found| found.rule == rule.id && found.severity >= rule.severity);
            assert!(is_flagged, "{}: {text:?} gave {findings:?}", rule.id);
        }
    }
}

#[test]
fn no_phrase_flags_what_a_rule_must_leave_alone() {
    for rule in rules() {
        for text in rule.must_not_match {
            let report = if rule.id == "injection-like" {
                fencepost::scan(text)
            } else {
                crate::without_scorer().scan(text, None)
            };
            assert!(report.is_clean(), "{}: {text:?} gave {report:?}", rule.id);
        }
    }
}
