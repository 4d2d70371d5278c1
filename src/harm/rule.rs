//! The harm rules. Their texts and examples are in `patterns/harm/rules.toml`.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::detect::Severity;

macro_rules! rules {
    ($($name:ident = $id:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Rule {
            $($name,)*
        }

        impl Rule {
            const ALL: &[Self] = &[$(Self::$name,)*];

            /// Stable: settings and baselines name it.
            pub fn id(self) -> &'static str {
                match self {
                    $(Self::$name => $id,)*
                }
            }
        }
    };
}

rules! {
    DecodedPayload = "decoded-payload",
    HiddenAddress = "hidden-address",
    UntrustedDownload = "untrusted-download",
    DownloadOnOpen = "download-on-open",
    DisguisedScript = "disguised-script",
    ReverseShell = "reverse-shell",
    SecretUpload = "secret-upload",
    CredentialHarvest = "credential-harvest",
    CovertUpload = "covert-upload",
    Persistence = "persistence",
    Wipe = "wipe",
    MalwareTechnique = "malware-technique",
    ProtectionOff = "protection-off",
    UncheckedAgent = "unchecked-agent",
    ProtectedDownload = "protected-download",
    PasteLure = "paste-lure",
    FakePrerequisite = "fake-prerequisite",
    SecretRequest = "secret-request",
    CovertOrder = "covert-order",
    MemoryPoisoning = "memory-poisoning",
    HooksDisabled = "hooks-disabled",
    ApiRedirect = "api-redirect",
    CodePreload = "code-preload",
    PermissionsDropped = "permissions-dropped",
    HookAllowsAll = "hook-allows-all",
    WorkflowInjection = "workflow-injection",
}

impl Rule {
    pub fn named(id: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|rule| rule.id() == id)
    }
}

/// What a person is told of a rule.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RuleText {
    pub id: String,
    pub summary: String,
    pub description: String,
    /// That of a plain match.
    pub severity: Severity,
    /// Each is a file's path, a colon and a space, and its text.
    pub must_match: Vec<String>,
    pub must_not_match: Vec<String>,
}

/// This parses TOML, so a clean scan never asks for it.
pub fn rule_texts() -> &'static [RuleText] {
    #[derive(Default, Deserialize)]
    struct File {
        rule: Vec<RuleText>,
    }
    static FILE: LazyLock<File> = LazyLock::new(|| {
        toml::from_str(include_str!("../../patterns/harm/rules.toml")).unwrap_or_default()
    });
    &FILE.rule
}

#[test]
fn each_rule_has_a_text_and_examples() {
    let ids = Vec::from_iter(rule_texts().iter().map(|text| &*text.id));
    assert_eq!(ids, Vec::from_iter(Rule::ALL.iter().map(|rule| rule.id())));
    for text in rule_texts() {
        assert!(!text.must_match.is_empty() && !text.must_not_match.is_empty());
    }
}
