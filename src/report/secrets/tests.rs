//! The list of secrets is the process's, so each test has values of its own.

use proptest::prelude::*;

use super::*;

/// Also holds the quick look to what masking finds.
fn mask(text: &str) -> Cow<'_, str> {
    let masked = super::mask(text);
    assert!(masked == text || may_be_in(&format!("before{text}after")), "{text}");
    masked
}

#[test]
fn the_credentials_of_a_url_are_masked_and_the_rest_is_kept() {
    for (text, masked) in [
        ("to pg://app:p@s/s@db/shop now", "to pg://app:***@db/shop now"),
        ("redis://:pw@db", "redis://:***@db"),
        ("https://ci:pw@host/@scope/pkg", "https://ci:***@host/@scope/pkg"),
        ("https://0f3a9c1e77b2d4a6@host/a.git", "https://***@host/a.git"),
        ("https://0f3a9c1e77b2d4a6:x-oauth-basic@host", "https://***:***@host"),
        ("https://x-access-token:pw@host", "https://x-access-token:***@host"),
        ("pg://db/shop?password=pw&ssl=1", "pg://db/shop?password=***&ssl=1"),
        ("http://h/a?page=2&private_token=k3J9x0Qm2", "http://h/a?page=2&private_token=***"),
    ] {
        assert_eq!(mask(text), masked);
    }
    for plain in [
        "http://host:8080/@scope/pkg",
        "ssh://git@host:22/a",
        "http://[::1]/a@b",
        r#"{"url":"http://host:80","mail":"a@b.c"}"#,
        "http://h/a?token=invalid",
    ] {
        assert_eq!(mask(plain), plain);
    }
}

#[test]
fn a_name_says_whether_its_value_is_a_secret() {
    let secret = "NPM_TOKEN PGPASSWORD DB_PASS MYSQL_PWD STRIPE_API_KEY SECRET_KEY_BASE GH_PAT \
        npm_config__authToken AWS_SECRET_ACCESS_KEY VAULT_SECRET_ID DEPLOY_KEY_2 --api-key";
    let plain = "PWD OLDPWD PATH TOKENIZERS_PARALLELISM PASSWORD_MIN_LENGTH TOKEN_URL CACHE_KEY \
        SSH_AUTH_SOCK GIT_AUTHOR_NAME GIT_CONFIG_KEY_0 GIT_ASKPASS PASSWORD_FILE KEYBOARD --key";
    secret.split_whitespace().for_each(|name| assert!(is_secret_name(name), "{name}"));
    plain.split_whitespace().for_each(|name| assert!(!is_secret_name(name), "{name}"));
}

#[test]
fn ordinary_words_and_paths_stay() {
    for value in ["postgres", "Password", "test_db", "4096", "x", "", "/run/keys/app.json"] {
        add_variable("DB_PASSWORD", value);
        assert_eq!(mask(value), value);
    }
    add("pg16a");
    assert_eq!(mask("pg16a, not pg16ab"), "***, not pg16ab");
}

#[test]
fn a_secret_is_masked_however_it_is_quoted() {
    add(r#"elm7'Qx "4/é\w&9zR"#);
    for spelt in [
        r#"elm7'Qx "4/é\w&9zR"#,
        r#"elm7'\''Qx "4/é\w&9zR"#,
        r#"elm7'"'"'Qx "4/é\w&9zR"#,
        r#"elm7\'Qx\ \"4/\303\251\\w\&9zR"#,
        r#"elm7'Qx \"4\/\u00e9\\w\u00269zR"#,
        r#"elm7'Qx \\\"4/é\\\\w&9zR"#,
        "elm7%27Qx+%224%2F%C3%A9%5Cw%269zR",
        r"elm7&#39;Qx &quot;4/é\w&amp;9zR",
    ] {
        assert_eq!(mask(&format!("<{spelt}>")), "<***>", "{spelt}");
    }
}

#[test]
fn a_secret_is_masked_when_cut_short_encoded_or_spread_over_lines() {
    use base64::Engine;
    add("fir-8Hq20LmZx47TbWc55Kd");
    assert_eq!(mask("'fir-8Hq20Lm...x47TbWc55Kd' fir-8Hq20…"), "'***...***' ***…");
    for user in ["a", "ab", "abc"] {
        let header =
            base64::prelude::BASE64_STANDARD.encode(format!("{user}:fir-8Hq20LmZx47TbWc55Kd"));
        assert!(mask(&header).len() <= 13, "{}", mask(&header));
    }
    add("b3BlbnNzaC1r9\r\nZXktdjEAAAAA4\n");
    assert_eq!(mask(r"> b3BlbnNzaC1r9\nZXktdjEAAAAA4"), r"> ***\n***");
}

#[test]
fn a_secret_that_holds_another_is_masked_whole() {
    add("oak41Zt7");
    add("oak41Zt7-and-more");
    assert_eq!(mask("oak41Zt7-and-more oak41Zt7 oak"), "*** *** oak");
}

#[test]
fn a_trace_or_a_command_line_shows_which_values_are_secret() {
    assert_eq!(mask("+ export API_TOKEN='y7Gk20xQ4'"), "+ export API_TOKEN='***'");
    assert_eq!(mask("-H 'Authorization: Bearer y7Gk20xQ4'"), "-H 'Authorization: Bearer ***'");
    for code in ["API_TOKEN=$(cat t0ken)", "MAX_TOKENS=4096", "test[token=y7Gk20xQ4]", "A_TOKEN="] {
        assert_eq!(mask(code), code);
    }
    add_command_line("env DB_PASS=ash!Tree ./t --token ash52Lq90 --no-password tests/test_2.py");
    assert_eq!(mask("ash!Tree ash52Lq90 tests/test_2.py"), "*** *** tests/test_2.py");
}

fn in_chunks(text: &[u8], size: usize) -> Vec<u8> {
    let mut masker = Masker::default();
    let mut masked: Vec<_> = text.chunks(size).flat_map(|chunk| masker.push(chunk)).collect();
    masked.extend(masker.finish());
    masked
}

#[test]
fn a_line_without_an_end_is_masked_throughout() {
    add("yew-63Rr01Xp");
    let masked = in_chunks("yew-63Rr01Xp ".repeat(50_000).as_bytes(), 4099);
    assert!(masked == "*** ".repeat(50_000).as_bytes());
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn chunking_changes_nothing(
        text in r"(box-29Vv74Ns|box-29Vv7|a://|u:p@h|A_TOKEN=|\?|\.\.\.|[ \n\r'é:@/]){0,12}",
        size in 1..20_usize,
    ) {
        add("box-29Vv74Ns");
        let whole = mask(&text);
        prop_assert!(!whole.contains("box-29Vv74Ns"));
        prop_assert_eq!(String::from_utf8(in_chunks(text.as_bytes(), size)).unwrap(), whole);
    }
}
