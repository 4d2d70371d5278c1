//! Programs of which nothing is known.

use crate::effects::machine::Machine;
use crate::effects::values::Placeholder;
use crate::effects::{Access, Address, Data, Kind, Opacity, Target};

impl Machine<'_> {
    /// Only a listed filter may take a download or a secret unremarked.
    pub(super) fn check_input(&mut self, stdin: &str) {
        let data = self.data(stdin);
        if !data.fetched.is_empty() || !data.secrets.is_empty() || data.is_decoded {
            self.emit(Kind::Opaque {
                cause: Opacity::UnknownProgram,
                targets: data.fetched.clone(),
                data,
            });
        }
    }

    /// A program that may do anything with what it is given.
    pub(super) fn unknown_program(&mut self, words: &[String], stdin: &str) -> String {
        let mut given = stdin.to_owned();
        let mut targets = self.data(stdin).fetched;
        for word in &words[1..] {
            let value = word
                .split_once('=')
                .filter(|_| word.starts_with('-'))
                .map_or(word.as_str(), |(_, value)| value);
            let shown = self.show(value);
            let before = targets.len();
            targets.extend(Address::all_in(&shown).take(16).map(Target::Address));
            if targets.len() == before {
                targets.extend(Address::parse(&shown).map(Target::Address));
            }
            given += value;
            if targets.len() == before && !value.starts_with('-') && !value.contains('\n') {
                let path = self.path(value.trim_start_matches('@'));
                self.touch(&path, Access::Unknown);
                if value.contains(['/', '.'])
                    && (self.files.contains_key(&path) || self.secret_in(&path).is_some())
                {
                    given += &self.read(value.trim_start_matches('@'));
                }
            }
        }
        let data = self.data(&given);
        let is_opaque =
            !targets.is_empty() || !data.secrets.is_empty() || self.data(stdin).is_decoded;
        // It may have fetched the addresses, and may print what it was piped.
        let mut output = Data {
            is_computed: true,
            ..self.data(stdin)
        };
        let explicit = targets
            .iter()
            .filter(|target| matches!(target, Target::Address(address) if address.is_explicit));
        output.merge(&Data {
            fetched: explicit.cloned().collect(),
            ..Data::default()
        });
        if is_opaque {
            self.emit(Kind::Opaque {
                cause: Opacity::UnknownProgram,
                targets,
                data,
            });
        }
        let is_socket = self.placeholders(stdin).any(|part| part.is_socket);
        self.placeholder(Placeholder {
            written: "…".into(),
            data: output,
            is_socket,
            ..Placeholder::default()
        })
    }
}
