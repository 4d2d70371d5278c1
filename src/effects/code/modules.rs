//! The files beside a script that it imports.

use std::ops::Range;
use std::path::PathBuf;

use super::Token;
use crate::effects::machine::{Location, Machine};

/// How many imports are looked up, and how much of what they hold is read.
const MAX_IMPORTS: usize = 16;
const MAX_BYTES: usize = 64 << 10;

pub struct Module {
    /// As an alias has it: `helper` or `./helper`.
    pub name: String,
    pub path: PathBuf,
    pub text: String,
}

impl Machine<'_> {
    /// What those import in turn is not followed.
    pub(super) fn local_modules(&mut self, tokens: &[(Token, Range<usize>)]) -> Vec<Module> {
        let script = self.script.as_deref().filter(|_| !self.is_inline);
        let directory = script
            .and_then(|script| script.parent())
            .unwrap_or(&self.cwd)
            .to_owned();
        let imports = (1..tokens.len()).filter_map(|at| {
            match (
                &tokens[at - 1].0,
                &tokens[at].0,
                tokens.get(at + 1).map(|(token, _)| token),
            ) {
                (Token::Name("require" | "import"), Token::Open(_), Some(Token::Text(name)))
                | (Token::Name("from" | "import"), Token::Text(name), _) => {
                    let file = name.strip_prefix("./")?;
                    Some((
                        name.as_str(),
                        if file.contains('.') {
                            file.to_owned()
                        } else {
                            format!("{file}.js")
                        },
                    ))
                }
                (Token::Name("import" | "from"), Token::Name(name), _) => {
                    Some((*name, format!("{name}.py")))
                }
                _ => None,
            }
        });
        let (mut modules, mut bytes) = (Vec::<Module>::new(), 0);
        for (name, file) in imports.take(MAX_IMPORTS) {
            let path = directory.join(file);
            if self.location != Location::Local || modules.iter().any(|module| module.path == path)
            {
                continue;
            }
            if self.files.contains_key(&path) {
                self.load(&path.to_string_lossy());
            }
            let text = self
                .files
                .get(&path)
                .cloned()
                .or_else(|| self.env.script(&path));
            if let Some(text) =
                text.filter(|text| bytes + text.len() <= MAX_BYTES && self.spend(4 * text.len()))
            {
                bytes += text.len();
                modules.push(Module {
                    name: name.to_owned(),
                    path,
                    text,
                });
            }
        }
        modules
    }
}
