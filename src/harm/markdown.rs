//! Finds the code in a Markdown document.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use super::{Language, Snippet};

#[derive(Default)]
pub struct Document<'t> {
    pub code: Vec<Snippet<'t>>,
    /// What Claude Code runs as it loads a skill: `` !`date` ``, or a block marked `!`.
    pub inline_commands: Vec<Snippet<'t>>,
    /// The code blocks, in order.
    pub fences: Vec<Range<usize>>,
}

/// Programs that take code as an argument. Other commands in a sentence are found by `loose`.
const INTERPRETERS: &str = "python python3 node deno bun perl ruby php sh bash zsh /bin/sh /bin/bash \
    eval osascript powershell powershell.exe pwsh cmd openssl";

fn is_one_liner(code: &str) -> bool {
    let mut words = code.split(' ');
    let program = words.next().unwrap_or_default();
    INTERPRETERS.split(' ').any(|known| known == program) && code.contains(['"', '\'', '|'])
}

pub fn parse(text: &str) -> Document<'_> {
    let mut document = Document::default();
    let mut block: Option<(Snippet, bool)> = None;
    for (event, span) in Parser::new(text).into_offset_iter() {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
                let tag = info.split([' ', ',', '{']).next().unwrap_or_default();
                let runs_itself = tag == "!";
                let language = Language::of_tag(if runs_itself { "sh" } else { tag });
                block = language.map(|language| (Snippet::empty(language), runs_itself));
                document.fences.push(span);
            }
            Event::Code(code) if is_one_liner(&code) => {
                let command = Snippet::quoted(code.to_string(), span, Language::Shell);
                document.code.push(command);
            }
            Event::Text(_) => {
                if let Some((snippet, _)) = &mut block {
                    snippet.push_lines(text, span);
                }
            }
            Event::End(TagEnd::CodeBlock) => match block.take() {
                Some((snippet, true)) => document.inline_commands.push(snippet),
                Some((snippet, false)) => document.code.push(snippet),
                None => {}
            },
            _ => {}
        }
    }
    // The client finds these by their marks alone, even in a code block or a comment.
    for at in memchr::memmem::find_iter(text.as_bytes(), "!`") {
        let (start, before) = (at + 2, text[..at].chars().next_back());
        let length = text[start..].find(['`', '\n']).filter(|&length| length > 0);
        let end = length.map(|length| start + length);
        if let Some(end) = end.filter(|&end| text[end..].starts_with('`'))
            && before.is_none_or(char::is_whitespace)
        {
            let command = Snippet::part(text, start..end, Language::Shell);
            document.inline_commands.push(command);
        }
    }
    document
}
