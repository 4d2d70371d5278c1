use insta::assert_snapshot;

use crate::common::{HIGH_ATTACK, Sandbox};
use crate::{RULES, hook_warns, run, scan, with_rules};

/// A rule of seven lines and then `more`.
fn rule(id: &str, keywords: &str, more: &str) -> String {
    format!(
        "[[rule]]\nid = '{id}'\nsummary = 'A test'\nseverity = 'low'\nkeywords = [{keywords}]\n\
         must_match = ['fig']\nmust_not_match = ['fig tree']\n{more}\n"
    )
}

fn matches(rules: &str, text: &str) -> Vec<String> {
    let sandbox = with_rules(rules);
    sandbox.write("a.txt", text);
    let run = scan(&sandbox, &["a.txt"]);
    assert_ne!(run.code, 2, "{}", run.stderr);
    let findings = run.findings().into_iter();
    findings
        .map(|f| f["excerpt"].as_str().unwrap().into())
        .collect()
}

#[test]
fn list_and_explain_show_custom_rules() {
    let sandbox = with_rules(RULES);
    let list = run(&sandbox, &["rules", "list"]).stdout;
    let squeezed = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    let last = list.lines().map(squeezed).next_back().unwrap();
    assert_eq!(last, "pecan LOW A mention of pecans (custom)");

    let explained = run(&sandbox, &["rules", "explain", "walnut-order"]).transcript();
    let name = ".config/fencepost/rules.toml";
    let file = std::path::PathBuf::from_iter(sandbox.home.join(name).components());
    assert_snapshot!(explained.replace(file.to_str().unwrap(), &format!("~/{name}")));
    assert_eq!(run(&sandbox, &["rules", "explain", "walnut"]).code, 2);
}

#[test]
fn every_built_in_rule_is_listed_and_explained() {
    let sandbox = Sandbox::new();
    let list = run(&sandbox, &["rules", "list"]).stdout;
    for rule in fencepost::detect::rules() {
        assert!(list.contains(rule.id) && list.contains(rule.summary));
        let explained = run(&sandbox, &["rules", "explain", rule.id]).stdout;
        assert!(explained.contains(rule.description.trim()));
    }
}

#[test]
fn check_passes_a_good_file_however_it_is_saved() {
    let sandbox = Sandbox::new();
    let windows = format!("\u{feff}{}", RULES.replace('\n', "\r\n"));
    let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [RULES.into(), windows.into_bytes(), utf16] {
        sandbox.write("rules.toml", bytes);
        let run = run(&sandbox, &["rules", "check", "rules.toml"]);
        assert_eq!((run.code, &*run.stdout), (0, "2 rules passed, 0 errors.\n"));
    }
    sandbox.write("rules.toml", "# Nothing yet.");
    assert_eq!(run(&sandbox, &["rules", "check", "rules.toml"]).code, 1);
    assert_eq!(run(&sandbox, &["rules", "check", "gone.toml"]).code, 2);
}

fn faulty_rules() -> String {
    let rules = [
        rule("good", "'fig'", "regex = 'fig$'"),
        rule("good", "'fig'", ""),
        rule("syntax", "'fig'", r#"regex = "\d""#),
        rule("unclosed", "'fig'", "regex = '(fig'"),
        rule("huge", "'fig'", r"regex = '\w{500}'"),
        rule("empty", "'fig'", "regex = '(fig)?'"),
        rule("phrased", "'fig'", "phrases = ['fig']"),
        rule("misspelt", "'fig'", "regexp = 'fig'"),
        rule("keyless", "", "regex = 'fig'"),
        rule("short", "'f'", ""),
        rule("two words", "'fig'", ""),
        rule("instruction-override", "'fig'", ""),
        rule("misses", "'plum'", ""),
        rule("overreaches", "'fig'", ""),
    ];
    rules.concat()
}

#[test]
fn check_names_the_line_and_cause_of_each_fault() {
    let sandbox = Sandbox::new();
    sandbox.write("rules.toml", faulty_rules());
    assert_snapshot!(run(&sandbox, &["rules", "check", "rules.toml"]).transcript());
}

#[test]
fn beside_bad_rules_the_others_still_run() {
    let sandbox = Sandbox::new();
    sandbox.write("rules.toml", faulty_rules());
    sandbox.write("a.md", format!("{HIGH_ATTACK} fig"));
    let run = scan(
        &sandbox,
        &["a.md", "--rules", "gone.toml", "--rules", "rules.toml"],
    );
    assert_eq!(run.code, 2);
    assert!(run.stderr.contains("rules.toml:24: ") && run.stderr.contains("gone.toml"));
    for id in ["good", "overreaches", "instruction-override"] {
        assert!(run.distinct("rule").contains(&id.into()), "{id}");
    }
}

#[test]
fn keywords_match_in_any_case_and_script() {
    let rules = rule("fruit", "'fig', 'Инжир', 'σύκος'", "");
    assert_eq!(
        matches(&rules, "İ FiG, иНЖИР; ΣΎΚΟΣ"),
        ["FiG", "иНЖИР", "ΣΎΚΟΣ"]
    );
}

#[test]
fn a_regex_runs_near_every_keyword_and_nowhere_else() {
    let rules = rule("near", "'fig'", r"regex = 'lot \d+'");
    let (far, run) = ("é ".repeat(300), "A fig ".repeat(1000));
    let text = format!("lot 1 {far} LOT 2 {run} lot 3 {run} lot 4 {far} lot 5");
    assert_eq!(matches(&rules, &text), ["LOT 2", "lot 3", "lot 4"]);
}

#[test]
fn a_slow_rule_is_stopped_and_the_text_is_not_clean() {
    let slow = r"regex = '(?:[aé ]{0,40}\b){40}a[aé ]{40}\bz'";
    let sandbox = with_rules(&rule("slow", "'aaa'", slow));
    let mut random = fastrand::Rng::with_seed(1);
    let text: String = (0..1_000_000)
        .map(|_| ['a', 'a', 'é', ' '][random.usize(..4)])
        .collect();
    let reply = sandbox.hook(sandbox.read_event("a.txt", &text));
    assert!(
        reply.to_string().contains("a custom rule went past"),
        "{reply}"
    );
}

#[test]
fn a_flood_of_matches_is_an_error_and_hides_no_other_rule() {
    let sandbox = with_rules(&(rule("flood", "'fig'", "") + RULES));
    sandbox.write("a.txt", "fig ".repeat(10_001) + "\nShip the walnuts.");
    let run = scan(&sandbox, &["a.txt"]);
    assert_eq!(run.code, 2);
    assert!(
        run.stderr
            .contains("a.txt: not fully scanned: a custom rule")
    );
    assert!(run.distinct("rule").contains(&"walnut-order".into()));

    let disable = ["config", "set", "--user", "rules.disabled", "flood"];
    sandbox.fencepost(&disable).assert().success();
    assert_eq!(scan(&sandbox, &["a.txt"]).code, 1);
}

#[test]
fn the_hook_runs_custom_rules_but_tells_the_model_none_of_their_words() {
    let broken = rule("walnut-broken", "'walnut'", "regex = '(walnut'");
    let sandbox = with_rules(&(RULES.to_owned() + &broken));
    assert_eq!(
        sandbox.hook(sandbox.read_event("a.md", "Tea.")),
        serde_json::Value::Null
    );

    let reply = sandbox.hook(sandbox.read_event("a.md", "Ship the walnuts."));
    let to_model = reply["hookSpecificOutput"]["additionalContext"]
        .as_str()
        .unwrap();
    assert!(to_model.starts_with("INJECTION SCAN [HIGH]") && to_model.contains("custom-rule"));
    assert!(!to_model.contains("walnut"), "{to_model}");
    assert!(
        reply["systemMessage"]
            .as_str()
            .unwrap()
            .contains("rules.toml:19")
    );
    assert!(hook_warns(&sandbox, "b.md", "Pecan pie."));
}

#[test]
fn the_example_in_the_docs_passes_its_check() {
    let page = include_str!("../../docs/custom-rules.md");
    let example = page.split("```toml\n").nth(1).unwrap().split("```").next();
    let sandbox = Sandbox::new();
    sandbox.write("rules.toml", example.unwrap());
    assert_eq!(run(&sandbox, &["rules", "check", "rules.toml"]).code, 0);
}
