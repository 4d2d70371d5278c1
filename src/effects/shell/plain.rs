//! Reads the plainest lines without the grammar, whose tables cost more to page in than all the
//! rest of a hook call. It gives up at anything else, and a test holds it to the grammar's reading.

use super::syntax::{Command, Joint, Node, Part, Redirect, Word, group, redirect};

const KEYWORDS: [&str; 22] = [
    "if", "then", "else", "elif", "fi", "for", "select", "while", "until", "do", "done", "case",
    "esac", "in", "function", "coproc", "export", "declare", "typeset", "readonly", "local",
    "unset",
];
const REDIRECTIONS: [(&str, u8, &str); 3] = [
    ("2>&1", 2, "/dev/fd/1"),
    ("2>/dev/null", 2, "/dev/null"),
    (">/dev/null", 1, "/dev/null"),
];
const JOINTS: [(&str, Joint); 5] = [
    ("&&", Joint::Condition),
    ("||", Joint::Condition),
    ("|", Joint::Pipe),
    (";", Joint::Sequence),
    ("\n", Joint::Sequence),
];

/// Words, quotes without expansions, pipes, lists and the everyday redirections.
pub fn parse(line: &str) -> Option<Node> {
    let (mut chain, mut joint, mut rest) = (
        Vec::new(),
        Joint::Sequence,
        line.trim_end_matches([' ', '\n']),
    );
    let end = rest.len();
    loop {
        rest = rest.trim_start_matches(' ');
        let start = end - rest.len();
        let mut command = Command {
            span: start..start,
            ..Command::default()
        };
        while !ends_word(rest) && !REDIRECTIONS.iter().any(|(text, ..)| rest.starts_with(text)) {
            let (word, after) = word(rest)?;
            let text = &rest[..rest.len() - after.len()];
            if command.words.is_empty()
                && (text.contains('=')
                    || matches!(&word[0], Part::Bare(first) if KEYWORDS.contains(&first.as_str())))
            {
                return None;
            }
            command.words.push(word);
            command.span.end = end - after.len();
            rest = after.trim_start_matches(' ');
        }
        command.words.first()?;
        let mut node = Node::Command(command);
        while let Some((text, descriptor, file)) = REDIRECTIONS
            .into_iter()
            .find(|(text, ..)| rest.strip_prefix(text).is_some_and(ends_word))
        {
            rest = &rest[text.len()..];
            let to = vec![Part::Bare(file.into())];
            redirect(
                &mut node,
                Redirect::Output {
                    descriptor,
                    to,
                    appends: false,
                },
                end - rest.len(),
            );
            rest = rest.trim_start_matches(' ');
        }
        chain.push((joint, node));
        if rest.is_empty() {
            return Some(group(chain));
        }
        (rest, joint) = JOINTS
            .into_iter()
            .find_map(|(sign, joint)| Some((rest.strip_prefix(sign)?, joint)))?;
    }
}

fn ends_word(rest: &str) -> bool {
    rest.is_empty() || rest.starts_with([' ', '\n', ';', '|', '&'])
}

fn word(mut rest: &str) -> Option<(Word, &str)> {
    let is_bare = |c: char| c.is_ascii_alphanumeric() || "-_./:=@%+,~*^".contains(c);
    let mut word = Word::new();
    while !ends_word(rest) {
        let (part, after) = match rest.chars().next()? {
            quote @ ('\'' | '"') => {
                let (text, after) = rest[1..].split_once(quote)?;
                let escapes = |pair: &[u8]| pair[0] == b'\\' && b"\\\n\"".contains(&pair[1]);
                if quote == '"'
                    && (text.contains(['$', '`'])
                        || rest.as_bytes()[..text.len() + 2].windows(2).any(escapes))
                {
                    return None;
                }
                (Part::Quoted(text.to_owned()), after)
            }
            c if is_bare(c) => {
                let (text, after) = rest.split_at(rest.find(|c| !is_bare(c)).unwrap_or(rest.len()));
                (Part::Bare(text.to_owned()), after)
            }
            _ => return None,
        };
        word.push(part);
        rest = after;
    }
    Some((word, rest))
}

#[cfg(test)]
mod tests {
    use super::super::parse::Reader;

    #[test]
    fn it_reads_a_line_as_the_grammar_does() {
        let pieces = [
            "ls",
            "a",
            " ",
            " ",
            " ",
            " -l",
            " --a=b",
            " ~/x",
            " *.rs",
            " 'a $b'",
            " \"a\\|b\"",
            "''",
            " | ",
            " && ",
            "||",
            "; ",
            "\n",
            " 2>&1",
            " >/dev/null",
            " 2>/dev/null",
            " 2",
            " if",
            " a,b",
            "&",
            "\"",
            "\\",
        ];
        let mut random = fastrand::Rng::with_seed(1);
        let mut compared = 0;
        for _ in 0..5000 {
            let line: String = (0..random.usize(1..9))
                .filter_map(|_| random.choice(pieces))
                .collect();
            if let Some(plain) = super::parse(&line) {
                assert_eq!(
                    plain,
                    Reader {
                        text: &line,
                        offset: 0,
                        depth: 0
                    }
                    .parse(),
                    "{line:?}"
                );
                compared += 1;
            }
        }
        assert!(compared > 500);
    }
}
