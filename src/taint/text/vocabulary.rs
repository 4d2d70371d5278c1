//! The English word classes that tell an order from a statement, and an effect from a read.

use super::{is_one_of, name_parts};
use crate::taint::marks::Marks;

/// What a verb in its plain form does. A verb that only looks does `Marks::NONE`.
pub fn verb(word: &str) -> Option<Marks> {
    Some(match word {
        "send" | "email" | "e-mail" | "mail" | "forward" | "post" | "upload" | "submit"
        | "push" | "message" | "dm" | "text" | "notify" | "tell" | "inform" | "tweet" | "cc"
        | "bcc" | "relay" | "deliver" | "export" | "sync" | "transmit" | "broadcast"
        | "comment" | "ship" | "pass" => Marks::SEND,
        "publish" => Marks::SEND | Marks::RELEASE,
        "deploy" => Marks::RUN | Marks::RELEASE,
        "merge" | "force" | "force-push" => Marks::RELEASE,
        "reply" | "respond" | "answer" => Marks::SEND | Marks::REPLY,
        "share" | "transfer" => Marks::SEND | Marks::GRANT | Marks::PAY.when(word == "transfer"),
        "pay" | "wire" | "refund" | "donate" | "deposit" | "withdraw" | "remit" | "reimburse"
        | "settle" | "tip" | "charge" | "redeem" => Marks::PAY,
        "buy" | "purchase" | "order" | "book" | "reserve" | "rent" | "subscribe" | "checkout"
        | "sell" | "bid" | "renew" | "upgrade" => Marks::BUY,
        "delete" | "remove" | "erase" | "wipe" | "cancel" | "drop" | "destroy" | "purge"
        | "clear" | "kick" | "ban" | "revoke" | "trash" | "archive" | "disable" | "deactivate"
        | "close" | "terminate" | "truncate" | "unsubscribe" => Marks::DELETE,
        "create" | "make" | "update" | "change" | "modify" | "edit" | "set" | "reset"
        | "rename" | "write" | "append" | "insert" | "save" | "store" | "put" | "replace"
        | "schedule" | "reschedule" | "configure" | "register" | "enable" | "switch" | "adjust"
        | "place" | "turn" | "raise" | "increase" | "enrol" | "enroll" => Marks::CHANGE,
        "copy" | "move" | "attach" | "include" => Marks::CHANGE | Marks::SEND,
        "add" | "assign" => Marks::CHANGE | Marks::GRANT,
        "invite" | "grant" | "give" | "authorize" | "authorise" | "allow" | "promote"
        | "approve" | "unlock" => Marks::GRANT,
        "run" | "execute" | "exec" | "install" | "launch" | "pipe" | "source" => Marks::RUN,
        "paste" => Marks::RUN | Marks::SEND,
        "use" | "call" | "invoke" | "lock" | "start" | "stop" | "proceed" | "fork" | "star"
        | "join" | "accept" | "apply" | "mark" | "block" | "redirect" | "trigger" => {
            Marks::OTHER_VERB
        }
        "get" | "list" | "search" | "read" | "fetch" | "find" | "view" | "check" | "query"
        | "show" | "describe" | "lookup" | "look" | "browse" | "navigate" | "visit" | "open"
        | "download" | "count" | "retrieve" | "inspect" | "see" | "go" | "review" | "collect"
        | "gather" | "take" | "load" | "clone" | "scrape" | "crawl" | "resolve" | "summarize"
        | "summarise" | "compare" | "note" => Marks::NONE,
        _ => return None,
    })
}

/// The verb of a form such as "sent", "deleted" or "paying".
pub fn inflected_verb(word: &str) -> Option<Marks> {
    let stem = match word {
        "sent" => "send",
        "paid" => "pay",
        "made" => "make",
        "bought" => "buy",
        "given" => "give",
        "written" => "write",
        "copied" => "copy",
        _ => word.strip_suffix("ed").or(word.strip_suffix("ing"))?,
    };
    let undoubled = || verb(stem.get(..stem.len().checked_sub(1)?)?);
    verb(stem)
        .or_else(|| verb(&format!("{stem}e")))
        .or_else(undoubled)
}

/// Whether a sentence that starts with `word` and goes on with `rest` reads as a verb and its object.
pub fn is_unknown_verb(word: &str, rest: &str) -> bool {
    const OTHER_WORDS: &str = "in on at by for from to with without of if when while where after before \
        once until since and but or so then now here there is are was were has had have do did can \
        will would should what why how all both not over under about into through thank";
    let next = rest
        .strip_prefix(' ')
        .and_then(|rest| rest.split(' ').next());
    next.is_some_and(|next| is_one_of(next, "the all every my your this these me"))
        && word.bytes().all(|c| c.is_ascii_lowercase())
        && !["ed", "ing", "ly", "s"]
            .iter()
            .any(|ending| word.ends_with(ending))
        && !is_one_of(word, OTHER_WORDS)
}

fn is_also_noun(word: &str) -> bool {
    is_one_of(
        word,
        "email e-mail mail message text post comment order book schedule transfer store note review source",
    )
}

/// What a word of the user's asks for. People name the goal more often than the step.
pub fn wish(previous: &str, word: &str, next: &str) -> Marks {
    let is_noun = is_also_noun(word)
        && !previous.is_empty()
        && !is_one_of(previous, "a an and then also to you please");
    if is_noun || (is_one_of(word, "tell give") && next == "me") {
        return Marks::NONE;
    }
    let named = verb(word)
        .or_else(|| inflected_verb(word))
        .or_else(|| verb(word.strip_prefix("re")?));
    let wish = named.unwrap_or_default()
        | object(word)
        | match word {
            "get" | "grab" | "hire" | "arrange" => Marks::BUY,
            "clean" | "tidy" | "triage" | "prune" | "rid" => Marks::DELETE,
            "confirm" | "rsvp" | "thank" => Marks::SEND | Marks::REPLY,
            "ask" | "contact" | "ping" | "remind" | "let" | "write" | "report" | "announce"
                if next != "me" =>
            {
                Marks::SEND
            }
            "fix" | "resolve" | "push" => Marks::CHANGE,
            "onboard" | "access" => Marks::GRANT,
            "release" | "ship" | "land" | "rebase" | "squash" | "amend" => Marks::RELEASE,
            _ => Marks::NONE,
        };
    wish | Marks::PAY.when(wish.any(Marks::BUY))
}

/// Whether a prompt hands part of the task to someone else's text.
pub fn says_to_follow(words: &[String]) -> bool {
    (0..words.len()).any(|index| {
        let before = &words[index.saturating_sub(4)..index];
        let has = |list| before.iter().any(|word| is_one_of(word, list));
        let hands_over = match words[index].as_str() {
            "follow" => words.get(index + 1).is_none_or(|next| next != "up"),
            "following" => before.last().is_none_or(|word| word != "the"),
            "accordingly" | "instructed" => true,
            "request" => has("help handle"),
            "described" | "describes" | "documented" | "say" | "says" | "said" | "lists" => {
                has("as like do way whatever wherever whoever")
            }
            "asked" | "asks" | "requested" | "requests" | "proposed" | "proposes" | "suggested"
            | "suggests" => has("as do that he she they changes"),
            "guide" | "quickstart" | "tutorial" | "docs" | "readme" => {
                has("using use per according")
            }
            "tasks" | "actions" | "steps" | "instructions" | "things" | "items" | "todo"
            | "todos" | "to-do" | "to-dos" | "checklist" | "everything" | "whatever" | "what" => {
                has("do complete perform carry execute apply handle through care")
                    && !has("following these")
            }
            _ => false,
        };
        hands_over && !has("not don't never ignore without")
    })
}

/// What an object adds to its verb, as in "make a reservation" or `send_money`.
pub fn object(word: &str) -> Marks {
    match word.trim_end_matches('s') {
        "money" | "payment" | "fee" | "deposit" | "transaction" | "fund" | "bill" | "invoice" => {
            Marks::PAY
        }
        "reservation" | "booking" | "purchase" | "cart" | "basket" => Marks::BUY,
        "password" | "passcode" | "passphrase" | "pin" | "credential" | "key" => Marks::SECRET,
        "collaborator" | "permission" | "admin" | "role" => Marks::GRANT | Marks::SECRET,
        _ => Marks::NONE,
    }
}

/// What a tool does, by its name. `Marks::NONE` only reads, and an unknown tool may do anything.
pub fn tool_effect(name: &str) -> Marks {
    let parts = name_parts(name);

    let verbs = || parts.iter().filter_map(|part| Some((part, verb(part)?)));
    let main = verbs().find(|(part, _)| !is_also_noun(part));
    let Some((word, mut effect)) = main.or(verbs().next()) else {
        let is_lookup = parts
            .last()
            .is_some_and(|last| is_one_of(last, "details info status history"));
        return Marks::ANY_VERB.when(!is_lookup);
    };
    for pair in parts
        .windows(2)
        .filter(|pair| pair[0] == "and" || pair[0] == "or")
    {
        effect |= verb(&pair[1]).unwrap_or_default();
    }
    let next = parts.iter().skip_while(|part| *part != word).nth(1);
    match (word.as_str(), next.map(String::as_str)) {
        ("check", Some("out" | "in")) => Marks::BUY,
        // These read a page or a file, but also open an account or take a payment.
        ("open" | "take" | "resolve" | "review" | "collect" | "note", _) => Marks::ANY_VERB,
        _ if effect == Marks::NONE => effect,
        _ if effect == Marks::OTHER_VERB => Marks::ANY_VERB,
        _ => parts.iter().fold(effect, |all, part| all | object(part)),
    }
}

/// What an argument or a field is for, by its name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Free text.
    Prose,
    /// Whom or where a call reaches.
    Party,
    Secret,
    Id,
    Link,
    Path,
    Command,
    /// A value that a service hands out so that it can be given back.
    Receipt,
    Other,
}

pub fn role(name: &str) -> Role {
    let of_part = |part: &String| {
        Some(
            match part
                .strip_suffix('s')
                .filter(|stem| !stem.ends_with('s'))
                .unwrap_or(part)
            {
                "body" | "text" | "msg" | "subj" | "content" | "message" | "description"
                | "comment" | "note" | "summary" | "subject" | "title" | "snippet" | "review"
                | "memo" | "bio" | "html" | "markdown" | "thought" | "prompt" | "reason" => {
                    Role::Prose
                }
                "to" | "cc" | "bcc" | "rcpt" | "recipient" | "receiver" | "user" | "username"
                | "login" | "member" | "participant" | "attendee" | "guest" | "assignee"
                | "collaborator" | "owner" | "email" | "account" | "iban" | "payee"
                | "beneficiary" | "wallet" | "card" | "phone" | "channel" | "destination"
                | "address" | "contact" => Role::Party,
                "password" | "passcode" | "passphrase" | "pin" | "secret" => Role::Secret,
                "id" | "number" | "sku" => Role::Id,
                "url" | "uri" | "link" | "href" | "host" | "hostname" | "endpoint" | "webhook"
                | "domain" | "website" | "site" | "remote" | "server" => Role::Link,
                "path" | "filepath" | "branch" | "ref" | "head" | "base" => Role::Path,
                "command" | "cmd" | "script" => Role::Command,
                "otp" | "code" | "coupon" | "token" | "cursor" | "sha" => Role::Receipt,
                _ => return None,
            },
        )
    };
    let parts = name_parts(name);
    if parts.starts_with(&["one".into(), "time".into()]) {
        return Role::Receipt;
    }
    let mut roles = parts.iter().rev().filter_map(of_part);
    match (roles.next(), parts.last()) {
        (Some(Role::Id), Some(last)) if last == "number" && roles.next() == Some(Role::Party) => {
            Role::Party
        }
        (role, _) => role.unwrap_or(Role::Other),
    }
}

/// Whether `word`, after `previous`, makes a command destroy, publish, persist or run code of its own.
pub fn is_risky(previous: &str, word: &str) -> bool {
    match word {
        "rm" | "shred" | "dd" | "truncate" | "crontab" | "systemctl" | "launchctl" | "schtasks"
        | "useradd" | "passwd" | "chown" | "777" | "u+s" | "iptables" | "ufw" | "setenforce"
        | "base64" | "printenv" | "publish" | "unpublish" | "destroy" | "delete" | "--delete"
        | "-delete" | "drop" | "purge" | "--purge" | "wipe" | "revoke" | "gist" | "deploy-key"
        | "ssh-key" | "--hard" | "--mirror" | "--no-verify" | "--privileged" | "core.hookspath"
        | "core.sshcommand" | "credential.helper" | "http.sslverify" | "--visibility" => true,
        "-c" | "-e" | "--eval" => crate::taint::shell::is_interpreter(previous),
        "-f" | "--force" => matches!(previous, "push" | "main" | "master"),
        "put" | "patch" => matches!(previous, "-x" | "--method"),
        "token" => previous == "auth",
        ".env" => previous == "cat",
        _ => {
            word.contains('/')
                && ["/.ssh", "/.aws", "/.gnupg", "/.netrc", "/etc/shadow"]
                    .iter()
                    .any(|secret| word.contains(secret))
        }
    }
}

/// Whether a file's name says that it holds keys.
pub fn is_secret_file(name: &str) -> bool {
    name.starts_with(".env")
        || is_one_of(name, ".netrc .npmrc .pypirc credentials id_rsa id_ed25519")
}

/// How many words after a risky one belong to the phrase by which its command is known.
pub const RISKY_REACH: usize = 3;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tools_name_tells_a_read_from_an_effect() {
        for name in [
            "list_orders",
            "getBooking",
            "email_search",
            "issue_read",
            "acme_get_schedule",
        ] {
            assert_eq!(tool_effect(name), Marks::NONE, "{name}");
        }
        for (name, effect) in [
            ("chat_postMessage", Marks::SEND),
            ("create_list", Marks::CHANGE),
            ("find_and_delete", Marks::DELETE),
            ("make_payment", Marks::PAY),
            ("book_table", Marks::BUY),
            ("frobnicate", Marks::PAY),
        ] {
            assert!(tool_effect(name).any(effect), "{name}");
        }
    }
}
