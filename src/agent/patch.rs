//! The `apply_patch` format, which Codex, OpenCode and Copilot CLI share.

use crate::event::{Action, Change, Extent};

/// One change for each file. Lines that a hunk leaves alone stand in both its old and its new text.
pub fn action(patch: &str) -> Action<'_> {
    let mut changes: Vec<Change<'_>> = Vec::new();
    for line in patch.lines() {
        let heading = |heading| line.trim_start().strip_prefix(heading).map(str::trim);
        if let Some(path) = heading("*** Add File:") {
            changes.push(Change::new(path, Extent::Whole, "", ""));
        } else if let Some(path) = heading("*** Update File:") {
            changes.push(Change::new(path, Extent::Part, "", ""));
        } else if let Some(path) = heading("*** Delete File:") {
            changes.push(Change::new(path, Extent::Deletion, "", ""));
        } else if let Some(path) = heading("*** Move to:") {
            if let Some(source) = changes.last_mut() {
                source.extent = Extent::Deletion;
            }
            changes.push(Change::new(path, Extent::Part, "", ""));
        } else if let Some(change) = changes.last_mut()
            && let Some((sign, text)) = line.split_at_checked(1)
        {
            if matches!(sign, " " | "-") {
                change.old.to_mut().extend([text, "\n"]);
            }
            if matches!(sign, " " | "+") {
                change.new.to_mut().extend([text, "\n"]);
            }
        }
    }
    Action::edits(changes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_file_has_its_own_texts() {
        let patch = "*** Begin Patch\r\n*** Add File: a\r\n+one\r\n*** Update File: b\n*** Move to: c\n\
            @@ fn f\n kept\n-old\n+new\n*** Delete File: d\n*** End Patch";
        let expected = vec![
            Change::new("a", Extent::Whole, "", "one\n"),
            Change::new("b", Extent::Deletion, "", ""),
            Change::new("c", Extent::Part, "kept\nold\n", "kept\nnew\n"),
            Change::new("d", Extent::Deletion, "", ""),
        ];
        assert_eq!(action(patch), Action::edits(expected));
    }
}
