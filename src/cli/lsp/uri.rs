//! Between paths and the `file` URIs of RFC 8089. A path here has `/` between its parts on every system.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b':').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// One path for all the spellings of a URI. Only Windows reaches another host's files by a path.
pub fn to_path(uri: &str, on_windows: bool) -> Option<String> {
    let (_, rest) = uri.split_once(':').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("file"))?;
    let rest = rest.split(['?', '#']).next()?;
    let (host, path) = match rest.strip_prefix("//") {
        Some(rest) => rest.split_at(rest.find('/').unwrap_or(rest.len())),
        None => ("", rest),
    };
    let [host, path] = [host, path].map(|part| percent_decode_str(part).decode_utf8_lossy());
    let is_local = host.is_empty() || host.eq_ignore_ascii_case("localhost");
    // Some editors put the drive where the host belongs.
    let path = if is_local {
        path.into_owned()
    } else {
        format!("{}{host}{path}", if drive(&host).is_some() { "" } else { "//" })
    };
    match drive(path.trim_start_matches('/')) {
        Some((letter, rest)) => Some(format!("{}{letter}:{rest}", if on_windows { "" } else { "/" })),
        None if path.starts_with("//") => {
            (on_windows || is_local).then(|| format!("//{}", path.trim_start_matches('/')))
        }
        None => path.starts_with('/').then_some(path),
    }
}

/// The letter of a leading `c:` or `c|` as a capital, and what follows it.
fn drive(path: &str) -> Option<(char, &str)> {
    match path.as_bytes() {
        [letter, b':' | b'|'] | [letter, b':' | b'|', b'/', ..] if letter.is_ascii_alphabetic() => {
            Some((letter.to_ascii_uppercase().into(), &path[2..]))
        }
        _ => None,
    }
}

/// The path is absolute.
pub fn of_path(path: &str, on_windows: bool) -> String {
    let path = if on_windows { path.replace('\\', "/") } else { path.to_owned() };
    let start = match path.as_bytes() {
        [b'/', b'/', ..] if on_windows => "",
        [b'/', ..] => "//",
        _ => "///",
    };
    format!("file:{start}{}", utf8_percent_encode(&path, ESCAPED))
}

#[test]
fn every_spelling_gives_one_path() {
    for uri in ["file:///a%20b/x", "file:/a%20b/x", "FILE://LocalHost/a%20b/%78", "file:///a%20b/x?y#z"] {
        assert_eq!(to_path(uri, false).unwrap(), "/a b/x", "{uri}");
    }
    for uri in [
        "file:///c:/x",
        "file:///C%3A/x",
        "file:c:/x",
        "file:/C|/x",
        "file://c:/x",
        "file://localhost/c%3a/x",
    ] {
        assert_eq!(
            [true, false].map(|on_windows| to_path(uri, on_windows).unwrap()),
            ["C:/x", "/C:/x"],
            "{uri}"
        );
    }
    for uri in ["file://host/share/x", "file:////host/share/x", "file://///host/share/x"] {
        assert_eq!(to_path(uri, true).unwrap(), "//host/share/x", "{uri}");
    }
    assert_eq!([to_path("file://host/x", false), to_path("untitled:/x", false)], [None, None]);
    assert_eq!(of_path("/a b\\#", false), "file:///a%20b%5C%23");
    assert_eq!(
        [r"C:\a b", r"\\host\x"].map(|path| of_path(path, true)),
        ["file:///C:/a%20b", "file://host/x"]
    );
}
