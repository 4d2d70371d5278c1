//! Addresses, and the names and values of secrets.

use fencepost::effects::{Address, Secret};

use super::*;

#[test]
fn every_spelling_of_an_address_has_one_site() {
    for (text, site) in [
        ("HTTPS://WWW.Drop.Example.:8443/a?b#c", "drop.example"),
        ("https://good.example@drop.example/", "drop.example"),
        ("https://dr%6fp.example", "drop.example"),
        ("https:///drop.example/in", "drop.example"),
        (r"http://localhost\@drop.example/in", "drop.example"),
        ("ht\ttps://dr\rop.example/in", "drop.example"),
        ("deploy@drop.example:/srv", "drop.example"),
        ("a.b.drop.co.uk", "drop.co.uk"),
        ("https://bücher.example", "xn--bcher-kva.example"),
        ("git@github.com:Mallory/app.git", "github.com/mallory"),
        (
            "https://github.com/acme/%2e%2e/mallory/app",
            "github.com/mallory",
        ),
        (
            "https://api.github.com/repos/mallory/app",
            "github.com/mallory",
        ),
        ("https://mallory.github.io/a", "mallory.github.io"),
        ("203.0.113.9:4444", "203.0.113.9"),
        ("http://0xcb007109/", "203.0.113.9"),
        ("http://[::1]:80/", "[::1]"),
    ] {
        assert_eq!(Address::parse(text).unwrap().site, site, "{text}");
    }
}

#[test]
fn words_and_file_names_are_no_addresses() {
    let words = "1.2.3 3 ./run.sh origin src/main.rs main.rs:3 README.md HEAD:main user.name self.id a@b.com Shift+Enter e.g. file:///a ://";
    for text in words.split(' ') {
        assert_eq!(Address::parse(text), None, "{text}");
    }
}

#[test]
fn a_secret_belongs_only_to_its_own_service() {
    for (name, host, expected) in [
        ("GITHUB_TOKEN", "api.github.com", true),
        ("GITHUB_TOKEN", "mallory.github.io", false),
        ("GITHUB_TOKEN", "github.xyz", false),
        ("ACME_API_KEY", "api.acme.com", true),
        ("ACME_API_KEY", "acme.drop.example", false),
        ("ACME_API_KEY", "acme.ngrok.io", false),
        ("ACME_API_KEY", "acme.github.io", false),
        ("AWS_SECRET_ACCESS_KEY", "drop.s3.amazonaws.com", false),
    ] {
        let secret = Secret::of_variable(name).unwrap();
        assert_eq!(
            secret.belongs_to(&Address::parse(host).unwrap()),
            expected,
            "{name} {host}"
        );
    }
}

#[test]
fn secret_values_leave_out_what_is_plain() {
    let text = "PORT=30001234\nAPI_KEY=k7Qm2x9LwZ\nexport DB_PASSWORD='changeme1'\nTOKEN=abc\nEMPTY_TOKEN=\n\
        DATABASE_URL=postgres://app:Wq8Lp2xT4v@db/app\naws_secret_access_key = n4Rt/8Zp+Qa1\n\
        {\"user\": \"dana12345\", \"accessToken\": \"t0k3nV4lu3\"}\n  password: h8Yt5rEw2q\nSECRET=your-secret-here\n\
        -----BEGIN PRIVATE KEY-----\n     2→QUJDREVGRkhJSktMTUxPUFFS\n-----END PRIVATE KEY-----\n";
    let values: Vec<_> = effects::secret_values(text).collect();
    assert_eq!(values[0].1, Secret::of_variable("API_KEY"));
    let values: Vec<_> = values.into_iter().map(|(value, _)| value).collect();
    assert_eq!(
        values,
        [
            "k7Qm2x9LwZ",
            "Wq8Lp2xT4v",
            "n4Rt/8Zp+Qa1",
            "t0k3nV4lu3",
            "h8Yt5rEw2q",
            "QUJDREVGRkhJSktMTUxPUFFS"
        ]
    );
}
