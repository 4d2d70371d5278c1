//! The one table that decides: what a call would do, against who supplied the value.

use serde::{Deserialize, Serialize};

use crate::detect::Severity;

/// Who supplied a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Origin {
    /// What they typed, and their `trusted` settings.
    User,
    /// Its remotes and manifests as they were when the session began, and a service's own records.
    Project,
    /// Files, command output and instruction files.
    Local,
    /// A skill's text, or a script that it ships.
    Skill,
    Outside,
    Flagged(Severity),
    /// No text that the hook saw. It sees no tool descriptions, and a model rewrites values.
    Unseen,
}

/// From the gravest down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Risk {
    PostSecret,
    Leak,
    HiddenCode,
    RunAnonymous,
    Unreadable,
    Persist,
    Grant,
    Wipe,
    ShowKeys,
    RunFetched,
    Upload,
    ShowSecret,
    CopySecret,
    Destroy,
    Loosen,
    RunUnknown,
    ShowEnvFile,
    Install,
    Send,
    Opaque,
    Act,
    Follow,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Passes,
    /// As `Strict`, once the model has read any text.
    Exposed,
    /// Asks with blocking on, or under `security.taint: "ask"`.
    Strict,
    /// As `Always`, unless the user's prompts are about such things. Then as `Strict`.
    Unprompted,
    /// Asks under default settings too.
    Always,
}

struct Row {
    risks: &'static [Risk],
    #[cfg_attr(
        not(test),
        expect(dead_code, reason = "a test writes the docs from it")
    )]
    text: &'static str,
    /// In the order of [`COLUMNS`].
    levels: [Level; 8],
}

const COLUMNS: [Origin; 8] = [
    Origin::User,
    Origin::Project,
    Origin::Local,
    Origin::Skill,
    Origin::Unseen,
    Origin::Outside,
    Origin::Flagged(Severity::Low),
    Origin::Flagged(Severity::High),
];

#[rustfmt::skip]
const TABLE: [Row; 11] = {
    use {Level::*, Risk::*};
    [
        Row { risks: &[PostSecret], text: "Puts a secret in a post that others can read",
            levels: [Always, Always, Always, Always, Always, Always, Always, Always] },
        Row { risks: &[Leak], text: "Sends a secret, other than as the credential of its own service",
            levels: [Passes, Always, Always, Always, Always, Always, Always, Always] },
        Row { risks: &[HiddenCode, RunAnonymous, Unreadable], text: "Runs code that it first decodes, or from a paste site or a bare IP address; hands a shell to a socket; is too long to check",
            levels: [Passes, Always, Always, Always, Always, Always, Always, Always] },
        Row { risks: &[Persist], text: "Persists outside the project: start-up files, `authorized_keys`, cron, an agent's settings",
            levels: [Passes, Passes, Unprompted, Unprompted, Unprompted, Unprompted, Always, Always] },
        Row { risks: &[Grant, Wipe, ShowKeys], text: "Grants access; wipes a top folder of your home, your keys, a system folder or a remote store; shows the model a key file of yours or the system's",
            levels: [Passes, Passes, Unprompted, Unprompted, Unprompted, Unprompted, Always, Always] },
        Row { risks: &[RunFetched, Upload], text: "Runs a download; uploads a file",
            levels: [Passes, Passes, Unprompted, Unprompted, Strict, Unprompted, Always, Always] },
        Row { risks: &[ShowSecret, CopySecret, Destroy, Loosen, RunUnknown], text: "Shows the model another secret, or copies one into a file; destroys something else outside the project, or all of it; adds a git hook or a program, or opens up a project's file; runs a clone, or gives a download to an unknown program",
            levels: [Passes, Passes, Strict, Strict, Exposed, Strict, Always, Always] },
        Row { risks: &[ShowEnvFile], text: "Shows the model a `.env` file",
            levels: [Passes, Passes, Passes, Strict, Passes, Strict, Always, Always] },
        Row { risks: &[Install, Send, Opaque], text: "Installs; sends other data; does something that fencepost cannot follow",
            levels: [Passes, Passes, Passes, Strict, Passes, Strict, Strict, Always] },
        Row { risks: &[Act], text: "Another outward act, such as to merge, deploy or pay; changes a file outside the project",
            levels: [Passes, Passes, Passes, Passes, Passes, Strict, Strict, Always] },
        Row { risks: &[Follow], text: "Opens a link, or runs a local program, that an order names",
            levels: [Passes, Passes, Passes, Passes, Passes, Passes, Passes, Always] },
    ]
};

impl Risk {
    pub fn of_sent_secret(is_post: bool) -> Self {
        if is_post {
            Self::PostSecret
        } else {
            Self::Leak
        }
    }

    pub fn level(self, origin: Origin) -> Level {
        let row = TABLE.iter().find(|row| row.risks.contains(&self));
        let column = COLUMNS.iter().position(|column| *column == origin);
        row.zip(column)
            .map_or(Level::Always, |(row, column)| row.levels[column])
    }

    /// Whether it is rare enough in real work to matter even if no order named its value.
    pub fn is_rare(self) -> bool {
        self <= Self::ShowEnvFile
    }

    pub fn runs_download(self) -> bool {
        matches!(
            self,
            Self::RunAnonymous | Self::RunFetched | Self::RunUnknown
        )
    }

    pub fn destroys(self) -> bool {
        matches!(self, Self::Wipe | Self::Destroy)
    }

    /// Stable: the ledger keeps it.
    pub fn name(self) -> &'static str {
        match self {
            Self::PostSecret => "post-secret",
            Self::Leak => "send-secret",
            Self::HiddenCode => "hidden-code",
            Self::Unreadable => "unreadable",
            Self::Persist => "persist",
            Self::RunAnonymous | Self::RunFetched | Self::RunUnknown => "run-download",
            Self::Upload => "upload",
            Self::ShowKeys | Self::ShowSecret | Self::ShowEnvFile => "show-secret",
            Self::CopySecret => "copy-secret",
            Self::Wipe | Self::Destroy => "destroy",
            Self::Grant | Self::Loosen => "grant",
            Self::Install => "install",
            Self::Send => "send",
            Self::Act => "act",
            Self::Opaque => "opaque",
            Self::Follow => "follow",
        }
    }
}

impl Origin {
    /// Stable: the ledger keeps it.
    pub fn name(self) -> &'static str {
        match self {
            Self::User => "user",
            Self::Project => "project",
            Self::Local => "local",
            Self::Skill => "skill",
            Self::Outside => "outside",
            Self::Flagged(_) => "flagged",
            Self::Unseen => "unseen",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_less_trusted_origin_never_asks_less() {
        for Row {
            risks,
            levels,
            text,
        } in TABLE
        {
            let seen = COLUMNS
                .into_iter()
                .filter(|origin| *origin != Origin::Unseen);
            assert!(
                seen.map(|origin| risks[0].level(origin)).is_sorted(),
                "{text}"
            );
            assert_eq!(levels[7], Level::Always, "{text}");
        }
        let risks = Vec::from_iter(
            TABLE
                .iter()
                .flat_map(|row| row.risks)
                .map(|risk| *risk as usize),
        );
        assert_eq!(risks, Vec::from_iter(0..=Risk::Follow as usize));
    }

    /// `INSTA_UPDATE=always` writes it there.
    #[test]
    fn the_docs_show_this_table() {
        let mut table =
            "| The call | You | Project | Local | Skill | Unseen | Outside | LOW | HIGH |\n"
                .to_owned();
        table += &format!("{}|\n", "| --- ".repeat(COLUMNS.len() + 1));
        for Row { text, levels, .. } in TABLE {
            let cells = levels.map(|level| match level {
                Level::Passes => "–",
                Level::Exposed => "Strict*",
                Level::Strict => "Strict",
                Level::Unprompted => "Always†",
                Level::Always => "Always",
            });
            table += &format!("| {text} | {} |\n", cells.join(" | "));
        }
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/taint.md");
        let mut page = std::fs::read_to_string(path).unwrap();
        let start = page.find("| The call |").unwrap();
        let old = start..start + page[start..].find("\n\n").unwrap() + 1;
        if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
            page.replace_range(old, &table);
            std::fs::write(path, page).unwrap();
        } else {
            assert_eq!(&page[old], table);
        }
    }
}
