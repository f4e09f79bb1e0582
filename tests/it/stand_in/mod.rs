//! A stand-in for GitHub's REST API on loopback, after its OpenAPI description.
//!
//! `world` says what exists, `routes` answers about it, and `wire` speaks HTTP.

mod routes;
mod wire;
mod world;

use std::sync::{Arc, Mutex};

use serde_json::json;

use crate::support::Project;
pub use routes::SIGNATURE;
pub use wire::{Reply, Request, Server};
pub use world::{Pull, Repo, Run, sha};

pub const TOKEN: &str = "token-of-the-stand-in";

/// A way in which a read goes wrong.
#[derive(Clone, Debug)]
pub enum Fault {
    Status(u16),
    /// The connection ends halfway through the body.
    Cut,
    /// The connection ends before any answer.
    Dropped,
    /// 200, with a proxy's sign-in page.
    Html,
    /// 200, with JSON that holds nothing of what was asked for.
    Hollow,
    /// The list counts one row more than it holds.
    Short,
    /// The hourly allowance is spent for this many seconds.
    Spent(i64),
    Instead(Reply),
}

type Hook = Box<dyn FnMut(&Request, &mut Vec<Repo>) -> Option<Fault> + Send>;

struct State {
    repos: Vec<Repo>,
    hook: Hook,
    log: Vec<(Request, u16)>,
}

pub struct GitHub {
    server: Server,
    state: Arc<Mutex<State>>,
}

impl GitHub {
    pub fn with(repos: impl IntoIterator<Item = Repo>) -> Self {
        let repos = repos.into_iter().collect();
        let state = Arc::new(Mutex::new(State { repos, hook: Box::new(|_, _| None), log: vec![] }));
        let shared = Arc::clone(&state);
        let server = Server::start(move |request| {
            let State { repos, hook, log } = &mut *shared.lock().unwrap();
            let fault = hook(request, repos);
            let honest = routes::answer(request, repos);
            let reply = match fault {
                Some(fault) => spoil(honest, fault),
                None => honest.unless_unchanged(request),
            };
            log.push((request.clone(), reply.status));
            reply
        });
        Self { server, state }
    }

    /// It lies below a path, as on Enterprise Server.
    pub fn url(&self) -> String {
        format!("{}{}", self.server.url(), routes::PREFIX)
    }

    /// An empty project that reads from this server.
    pub fn project(&self) -> Project {
        self.serve(Project::new())
    }

    pub fn serve(&self, project: Project) -> Project {
        project.var("GITHUB_API_URL", &self.url()).var("GITHUB_TOKEN", TOKEN)
    }

    pub fn replace(&self, repos: impl IntoIterator<Item = Repo>) {
        self.state.lock().unwrap().repos = repos.into_iter().collect();
    }

    /// Sees each request first. It may change the repositories, and spoil the answer.
    pub fn on_request(
        self,
        hook: impl FnMut(&Request, &mut Vec<Repo>) -> Option<Fault> + Send + 'static,
    ) -> Self {
        self.state.lock().unwrap().hook = Box::new(hook);
        self
    }

    /// Spoils every request whose path and query hold `part`.
    pub fn failing(self, part: &'static str, fault: Fault) -> Self {
        self.on_request(move |request, _| request.target.contains(part).then(|| fault.clone()))
    }

    /// Each request so far, with the status of its answer.
    pub fn log(&self) -> Vec<(Request, u16)> {
        self.state.lock().unwrap().log.clone()
    }
}

fn spoil(honest: Reply, fault: Fault) -> Reply {
    match fault {
        Fault::Status(status) => Reply::refusal(status, "Something went wrong"),
        Fault::Cut => Reply { sent: Some(honest.body.len() / 2), ..honest },
        Fault::Dropped => Reply { status: 0, ..honest },
        Fault::Html => Reply::text(200, "<html><body>Please sign in</body></html>"),
        Fault::Hollow => Reply::json(&json!({})),
        Fault::Short => {
            let mut page: serde_json::Value = serde_json::from_slice(&honest.body).unwrap();
            let mut lists = page.as_object_mut().unwrap().values_mut();
            if lists.find_map(|value| value.as_array_mut()).unwrap().pop().is_none() {
                page["total_count"] = 1.into();
            }
            Reply { body: page.to_string().into(), ..honest }
        }
        Fault::Spent(seconds) => Reply::refusal(403, "API rate limit exceeded")
            .header("x-ratelimit-remaining", 0)
            .header("x-ratelimit-reset", jiff::Timestamp::now().as_second() + seconds),
        Fault::Instead(reply) => reply,
    }
}
