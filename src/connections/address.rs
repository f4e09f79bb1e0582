//! Where the database is, read as libpq reads it: the URL, then `PG*` variables, then `.pgpass`.
//! No error here quotes the URL, since any part of a mistyped one may be the password.

use std::collections::HashMap;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use percent_encoding::percent_decode_str;

use crate::input::{MIB, read_text};
use crate::process::Context;
use crate::report::codes::general::BAD_USAGE;
use crate::report::{Reason, secrets};

const NAME: &str = "application_name";

/// Where libpq's builds look for a server when no host is given.
const SOCKET_FOLDERS: [&str; 2] = ["/var/run/postgresql", "/tmp"];

/// The keys that the gate's own connections use. Any other is the driver's affair.
const VARIABLES: [(&str, &str); 18] = [
    ("host", "PGHOST"),
    ("hostaddr", "PGHOSTADDR"),
    ("port", "PGPORT"),
    ("dbname", "PGDATABASE"),
    ("user", "PGUSER"),
    ("password", "PGPASSWORD"),
    ("passfile", "PGPASSFILE"),
    ("service", "PGSERVICE"),
    ("options", "PGOPTIONS"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("target_session_attrs", "PGTARGETSESSIONATTRS"),
    ("channel_binding", "PGCHANNELBINDING"),
    ("sslmode", "PGSSLMODE"),
    ("sslnegotiation", "PGSSLNEGOTIATION"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslcrl", "PGSSLCRL"),
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
];

pub struct Address {
    text: String,
    /// Where a URL's query starts, or would. `None` for `key=value` pairs.
    query: Option<usize>,
    settings: HashMap<String, String>,
    pub hosts: Vec<Host>,
}

pub struct Host {
    /// A name, an IP address, or the folder of a socket.
    pub name: String,
    pub ip: Option<std::net::IpAddr>,
    pub port: u16,
    pub password: Option<String>,
}

pub fn unusable(why: &str) -> Reason {
    BAD_USAGE.because(format!("the database URL cannot be used: {why}")).help(
        "write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE, and percent-encode any \
         % @ / ? in the password",
    )
}

impl Address {
    /// Each password that it meets is masked from then on.
    pub fn parse(text: &str, context: &Context) -> Result<Self, Reason> {
        let mut address = Self::of_text(text.trim()).map_err(unusable)?;
        for (key, variable) in VARIABLES {
            if let Some(value) = context.var(variable).filter(|_| address.get(key).is_none()) {
                address.settings.insert(key.to_owned(), value.to_owned());
            }
        }
        if address.get("service").is_some() {
            return Err(unusable("it names a service, and service files are not read"));
        }
        address.hosts = address.list_hosts(context).map_err(unusable)?;
        address.hosts.iter().flat_map(|host| &host.password).for_each(|it| secrets::add(it));
        Ok(address)
    }

    fn of_text(text: &str) -> Result<Self, &'static str> {
        let (pairs, query) = match text.split_once("://") {
            // SQLAlchemy names its driver after a plus.
            Some((scheme, rest))
                if matches!(scheme.split('+').next(), Some("postgres" | "postgresql")) =>
            {
                let (pairs, query) = url_pairs(rest)?;
                (pairs, Some(text.len() - rest.len() + query))
            }
            Some((scheme, _)) if !scheme.contains('=') => return Err("it is not postgres://"),
            _ => (keyword_pairs(text).ok_or("it is neither a URL nor key=value pairs")?, None),
        };
        let settings = pairs.into_iter().filter(|(_, value)| !value.is_empty()).collect();
        Ok(Self { text: text.to_owned(), query, settings, hosts: Vec::new() })
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.settings.get(key).map(String::as_str)
    }

    /// The file that a key names, or else libpq's default below the home folder.
    pub fn file(&self, key: &str, default: &str, context: &Context) -> Option<PathBuf> {
        let default = context.var("HOME").map(|home| context.path(home).join(default));
        self.get(key).map(|path| context.path(path)).or(default.filter(|path| path.exists()))
    }

    /// The text with this `application_name`, and otherwise byte for byte as it was.
    pub fn with_name(&self, name: &str) -> String {
        let own = format!("{NAME}={name}");
        let Some(start) = self.query else {
            // After a last key with no value, the name would be read as that value.
            let joined = format!("{} {own}", self.text);
            let last = keyword_pairs(&joined).and_then(|mut pairs| pairs.pop());
            let is_read = last.is_some_and(|(_, value)| value == name);
            return if is_read { joined } else { format!("{}'' {own}", self.text) };
        };
        let (before, query) = self.text.split_at(start);
        let is_name =
            |pair: &str| pair.split('=').next().and_then(decoded).as_deref() == Some(NAME);
        let pairs = query.get(1..).unwrap_or_default().split_terminator('&');
        let mut pairs: Vec<_> = pairs.map(|pair| if is_name(pair) { &own } else { pair }).collect();
        if !pairs.contains(&own.as_str()) {
            pairs.push(&own);
        }
        format!("{before}?{}", pairs.join("&"))
    }

    fn list_hosts(&self, context: &Context) -> Result<Vec<Host>, &'static str> {
        let list = |key| self.get(key).unwrap_or_default().split(',').collect::<Vec<_>>();
        let (names, ips, ports) = (list("host"), list("hostaddr"), list("port"));
        let hosts = (0..names.len().max(ips.len())).map(|index| {
            let nth = |list: &[&str]| {
                list.get(index).filter(|it| !it.is_empty()).map(|it| it.to_string())
            };
            let port = if let [only] = ports[..] { Some(only.to_owned()) } else { nth(&ports) };
            let port = port.filter(|port| !port.is_empty()).map_or(Ok(5432), |port| port.parse());
            let port: u16 = port.map_err(|_| "its port is not a number from 0 to 65535")?;
            let ip = nth(&ips).map(|ip| ip.parse()).transpose();
            let named = nth(&names).or(nth(&ips));
            let password = self.get("password").map(str::to_owned).or_else(|| {
                let host = named.as_deref().filter(|name| !SOCKET_FOLDERS.contains(name));
                self.stored_password(host.unwrap_or("localhost"), port, context)
            });
            Ok(Host {
                password,
                name: named.unwrap_or_else(|| socket_folder(port, context)),
                ip: ip.map_err(|_| "its hostaddr is not an IP address")?,
                port,
            })
        });
        hosts.collect()
    }

    /// Like libpq, it passes over a file that others may read.
    fn stored_password(&self, host: &str, port: u16, context: &Context) -> Option<String> {
        let path = self.file("passfile", ".pgpass", context)?;
        let is_private = path.metadata().ok()?.permissions().mode() & 0o077 == 0;
        let text = read_text(context, &path, MIB).ok().filter(|_| is_private)?;
        let user = self.get("user").or(context.var("USER")).unwrap_or_default();
        let wanted = [host, &port.to_string(), self.get("dbname").unwrap_or(user), user];
        text.lines().map(password_fields).find_map(|fields| {
            let fits = wanted.iter().zip(&fields).all(|(own, field)| field == "*" || field == own);
            fields.into_iter().nth(wanted.len()).filter(|_| fits)
        })
    }
}

fn socket_folder(port: u16, context: &Context) -> String {
    let has_socket = |folder: &&str| context.path(format!("{folder}/.s.PGSQL.{port}")).exists();
    SOCKET_FOLDERS.into_iter().find(has_socket).unwrap_or(SOCKET_FOLDERS[0]).to_owned()
}

fn password_fields(line: &str) -> Vec<String> {
    let (mut fields, mut field, mut chars) = (Vec::new(), String::new(), line.chars());
    while let Some(c) = chars.next() {
        match c {
            ':' => fields.push(std::mem::take(&mut field)),
            '\\' => field.extend(chars.next()),
            c => field.push(c),
        }
    }
    fields.push(field);
    fields
}

fn decoded(text: &str) -> Option<String> {
    let is_escape = |rest: &str| rest.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    let text = Some(text).filter(|text| text.split('%').skip(1).all(is_escape))?;
    Some(percent_decode_str(text).decode_utf8().ok()?.into_owned())
}

type Pairs = Vec<(String, String)>;

/// The settings of what follows `postgres://`, and where its query starts.
fn url_pairs(url: &str) -> Result<(Pairs, usize), &'static str> {
    // A password may hold a bare `?` or `@`, and a value in the query may hold an `@`.
    let is_in_query = |at: usize| url[..at].split_once('?').is_some_and(|(_, q)| q.contains('='));
    let signs = url.split('/').next().unwrap_or_default().rmatch_indices('@');
    let at = signs.map(|(at, _)| at).find(|at| !is_in_query(*at));
    let (login, rest) = at.map_or(("", url), |at| (&url[..at], &url[at + 1..]));
    let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (hosts, database) = place.split_once('/').unwrap_or((place, ""));
    if database.contains('@') {
        return Err("an @ follows a /, so the password may hold a bare /");
    }
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let (names, ports): (Vec<_>, Vec<_>) = hosts
        .split(',')
        .map(|host| match host.strip_prefix('[').and_then(|host| host.split_once(']')) {
            Some((ip, port)) => (ip, port.trim_start_matches(':')),
            None => host.split_once(':').unwrap_or((host, "")),
        })
        .unzip();
    let (names, ports) = (names.join(","), ports.join(","));
    let ports = if ports.trim_matches(',').is_empty() { "" } else { &ports };
    let mut pairs = vec![("user", user), ("password", password), ("dbname", database)];
    pairs.extend([("host", names.as_str()), ("port", ports)]);
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        pairs.push(match pair.split_once('=').ok_or("a key in its query has no value")? {
            ("ssl", "true") => ("sslmode", "require"),
            pair => pair,
        });
    }
    let pairs = pairs.into_iter().map(|(key, value)| decoded(key).zip(decoded(value)));
    let pairs = pairs.collect::<Option<_>>().ok_or("a % in it starts no valid escape")?;
    Ok((pairs, url.len() - rest.len() + place.len()))
}

/// `host=db password='a b'`
fn keyword_pairs(mut text: &str) -> Option<Pairs> {
    let mut pairs = Vec::new();
    while !text.is_empty() {
        let (key, rest) = text.split_once('=')?;
        let mut chars = rest.trim_start().chars();
        let is_quoted = chars.as_str().starts_with('\'') && chars.next().is_some();
        let mut value = String::new();
        loop {
            match chars.next() {
                Some('\\') => value.push(chars.next()?),
                Some('\'') if is_quoted => break,
                None if is_quoted => return None,
                Some(c) if is_quoted || !c.is_whitespace() => value.push(c),
                _ => break,
            }
        }
        let is_key = |key: &&str| key.bytes().all(|b| b.is_ascii_lowercase() || b == b'_');
        pairs.push((Some(key.trim()).filter(is_key)?.to_owned(), value));
        text = chars.as_str().trim_start();
    }
    Some(pairs).filter(|pairs| !pairs.is_empty())
}

#[cfg(test)]
mod tests {
    use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_name_does_not_become_the_value_of_an_empty_key() {
        let named = |text| Address::of_text(text).unwrap().with_name("tag");
        assert_eq!(named("host=db password="), "host=db password='' application_name=tag");
        assert_eq!(named("host=db password=a="), "host=db password=a= application_name=tag");
    }

    fn settings(text: &str) -> String {
        let settings = Address::of_text(text).unwrap().settings;
        let mut pairs: Vec<_> = settings.iter().map(|(k, v)| format!("{k}={v}")).collect();
        pairs.sort();
        pairs.join(" ")
    }

    #[test]
    fn each_form_gives_its_settings() {
        for (text, wanted) in [
            ("postgres://", ""),
            ("postgres://me:p@s?s@db/app", "dbname=app host=db password=p@s?s user=me"),
            ("postgresql+psycopg://[::1]:1,b/", "host=::1,b port=1,"),
            ("postgres://%2Frun%2Fpg?user=me@corp", "host=/run/pg user=me@corp"),
            ("postgres://a/b?host=/run&ssl=true&x=1", "dbname=b host=/run sslmode=require x=1"),
            (r"host = db password='a \'b' port=1", "host=db password=a 'b port=1"),
        ] {
            assert_eq!(settings(text), wanted, "{text}");
        }
        for text in ["", "db", "mysql://db", "postgres://a:1/2@db/app", "postgres://a:%Z@db", "a='"]
        {
            assert!(Address::of_text(text).is_err(), "{text}");
        }
    }

    #[test]
    fn only_the_name_changes() {
        let named = |text| Address::of_text(text).unwrap().with_name("tag");
        assert_eq!(named("postgres://a:b?c@db"), "postgres://a:b?c@db?application_name=tag");
        assert_eq!(named("postgres://db?a=%2f+&"), "postgres://db?a=%2f+&application_name=tag");
        assert_eq!(
            named("postgres://db?application_name=x&fallback_application_name=y"),
            "postgres://db?application_name=tag&fallback_application_name=y"
        );
        assert_eq!(named("application_name=x"), "application_name=x application_name=tag");
    }

    proptest! {
        #![proptest_config(crate::seeded(512))]

        #[test]
        fn any_escaped_password_comes_back(password in ".{1,12}") {
            let url = format!("postgres://me:{}@db", utf8_percent_encode(&password, NON_ALPHANUMERIC));
            let address = Address::of_text(&url).unwrap();
            prop_assert_eq!(address.get("password"), Some(password.as_str()));
        }

        #[test]
        fn naming_keeps_every_other_setting(rest in r"[a1:@/?&=%,\[\]é]{0,14}") {
            if let Ok(before) = Address::of_text(&format!("postgres://{rest}")) {
                let mut after = Address::of_text(&before.with_name("tag")).unwrap().settings;
                prop_assert_eq!(after.remove(NAME), Some("tag".to_owned()));
                prop_assert_eq!(after, before.settings);
            }
        }
    }
}
