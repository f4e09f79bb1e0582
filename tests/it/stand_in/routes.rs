//! The routes that truegreen reads, with their paging, caps and redirects.

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::{SignedDuration, Timestamp};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Pull, Reply, Repo, Request, Run, TOKEN, sha};

/// Ages count from here, so that an answer is the same each time.
static STARTED: LazyLock<Timestamp> = LazyLock::new(Timestamp::now);

fn days_ago(days: i64) -> String {
    (*STARTED - SignedDuration::from_hours(24 * days)).to_string()
}

pub const PREFIX: &str = "/api/v3";
/// Logs lie on the API's own origin, as on Enterprise Server, where a token would do most harm.
const STORE: &str = "/store/";
pub const SIGNATURE: &str = "signature-of-a-link";
const ACTIONS: u64 = 15368;
const CAP: usize = 1000;

pub fn answer(request: &Request, repos: &[Repo]) -> Reply {
    let is_signed_in = request.header("authorization").map(|own| own == format!("Bearer {TOKEN}"));
    let found = match is_signed_in {
        _ if request.header("user-agent").is_none() => Some(Reply::text(403, "no User-Agent")),
        _ if request.method != "GET" => Some(Reply::refusal(405, "This stand-in only reads")),
        _ if request.target.starts_with(STORE) => stored_log(request, repos),
        Some(false) => Some(Reply::refusal(401, "Bad credentials")),
        Some(true) => route(request, repos),
        None => None,
    };
    found.unwrap_or_else(|| Reply::refusal(404, "Not Found"))
}

fn stored_log(request: &Request, repos: &[Repo]) -> Option<Reply> {
    let (job, signature) = request.target.strip_prefix(STORE)?.split_once("?sig=")?;
    if signature != SIGNATURE || request.header("authorization").is_some() {
        return Some(Reply::text(403, "<Error/>"));
    }
    let mut logs = repos.iter().flat_map(|repo| &repo.logs);
    Some(Reply::text(200, logs.find(|(name, _)| *name == decoded(job))?.1.as_str()))
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

fn route(request: &Request, repos: &[Repo]) -> Option<Reply> {
    let target = request.target.strip_prefix(PREFIX)?;
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let segments: Vec<_> = path.split('/').skip(1).map(decoded).collect();
    let segments: Vec<_> = segments.iter().map(String::as_str).collect();
    let base = format!("http://{}{PREFIX}", request.header("host")?);
    let (id, rest) = match segments.as_slice() {
        ["orgs", owner, "repos"] => {
            let owned = (0..).zip(repos).filter(|(_, r)| r.name.starts_with(&format!("{owner}/")));
            let rows: Vec<_> = owned.map(|(id, repo)| repository(id, repo)).collect();
            let pager = Pager { url: format!("{base}{path}"), query };
            return (!rows.is_empty()).then(|| pager.page(None, rows));
        }
        ["repositories", id, rest @ ..] => (id.parse().ok()?, rest),
        ["repos", owner, name, rest @ ..] => {
            let name = format!("{owner}/{name}").to_lowercase();
            (repos.iter().position(|r| r.name == name || r.old_name == Some(&name))?, rest)
        }
        _ => return None,
    };
    let repo = repos.get(id)?;
    let tail = path.split('/').skip(1 + segments.len() - rest.len());
    let url = tail.fold(format!("{base}/repositories/{id}"), |url, part| format!("{url}/{part}"));
    if repo.old_name.is_some_and(|old| path.starts_with(&format!("/repos/{old}"))) {
        return Some(Reply::redirect(&format!("{url}?{query}")));
    }
    let version = request.header("x-github-api-version");
    Call { id, repo, pager: Pager { url, query }, version }.answer(rest)
}

struct Pager<'a> {
    url: String,
    query: &'a str,
}

impl Pager<'_> {
    fn value(&self, name: &str) -> Option<String> {
        let mut pairs = self.query.split('&').filter_map(|pair| pair.split_once('='));
        pairs.rfind(|(own, _)| *own == name).map(|(_, value)| decoded(&value.replace('+', " ")))
    }

    /// With a key, the rows stand beside a `total_count`.
    fn page(&self, key: Option<&str>, rows: Vec<Value>) -> Reply {
        let number = |name| self.value(name).and_then(|text| text.parse::<usize>().ok());
        let (size, page) = (number("per_page").unwrap_or(30).min(100), number("page").unwrap_or(1));
        let total = rows.len();
        let reachable = if key == Some("workflow_runs") { total.min(CAP) } else { total };
        let rows: Value =
            rows.into_iter().take(reachable).skip((page - 1) * size).take(size).collect();
        let reply = match key {
            Some(key) => Reply::json(&json!({ "total_count": total, key: rows })),
            None => Reply::json(&rows),
        };
        if page * size >= reachable {
            return reply;
        }
        let query = self.query.split("&page=").next().unwrap_or_default();
        reply.header("link", format!("<{}?{query}&page={}>; rel=\"next\"", self.url, page + 1))
    }
}

struct Call<'a> {
    id: usize,
    repo: &'a Repo,
    pager: Pager<'a>,
    version: Option<&'a str>,
}

impl Call<'_> {
    fn answer(&self, path: &[&str]) -> Option<Reply> {
        let repo = self.repo;
        let one = |body: Value| Some(Reply::json(&body));
        let list = |key, rows: Vec<Value>| Some(self.pager.page(key, rows));
        let run = |id: &str| repo.runs.iter().find(|run| run.id.to_string() == id);
        let pull = |number: &str| repo.pulls.iter().find(|pull| pull.number.to_string() == number);
        let branch = |name: &str| repo.branches.iter().find(|branch| branch.name == name);
        match *path {
            [] => one(repository(self.id, repo)),
            ["branches", name] => one(json!({
                "name": name,
                "commit": { "sha": sha(name), "commit": { "committer": { "date": days_ago(3) } } },
                "protection": { "required_status_checks": { "checks": branch(name)?.protection } },
            })),
            ["rules", "branches", name] => {
                let parameters = json!({ "required_status_checks": branch(name)?.ruleset });
                let rule = json!({ "type": "required_status_checks", "parameters": parameters });
                let parameters = json!({ "workflows": branch(name)?.required_workflows });
                let workflows = json!({ "type": "workflows", "parameters": parameters });
                list(None, vec![json!({ "type": "non_fast_forward" }), rule, workflows])
            }
            ["contents", ref folder @ ..] => {
                if let Some((_, text)) = repo.texts.iter().find(|own| own.0 == folder.join("/")) {
                    return one(json!({ "content": BASE64_STANDARD.encode(text) + "\n" }));
                }
                let entries = self.entries(&folder.join("/"), ("file", "dir"));
                (!entries.is_empty()).then(|| Reply::json(&entries.into_iter().take(CAP).collect()))
            }
            ["git", "trees", tree] if tree == sha(".github/workflows") => {
                let mut entries = self.entries(".github/workflows", ("blob", "tree"));
                entries.iter_mut().for_each(|entry| entry["path"] = entry["name"].take());
                one(json!({ "tree": entries, "truncated": false }))
            }
            ["actions", "workflows"] => {
                let rows = (1..).zip(&repo.workflows).map(|(id, own)| {
                    let link = format!("https://git.example/{}/blob/main/{}", repo.name, own.path);
                    let (name, path, state) = (&own.name, &own.path, own.state);
                    let created = if own.is_new { Timestamp::now() } else { Timestamp::UNIX_EPOCH };
                    json!({
                        "id": id, "name": name, "path": path, "state": state, "html_url": link,
                        "created_at": created.to_string(),
                    })
                });
                list(Some("workflows"), rows.collect())
            }
            ["actions", "workflows", id, "runs"] => self.runs(id.parse().ok()),
            ["actions", "runs"] => self.runs(None),
            ["actions", "runs", id, "attempts", n] => one(self.run(run(id)?, n.parse().ok()?)),
            ["actions", "runs", id, "attempts", n, "jobs"] => {
                list(Some("jobs"), self.jobs(run(id)?, n.parse().ok()?))
            }
            ["actions", "runs", id, "jobs"] => {
                list(Some("jobs"), run(id).map(|run| self.jobs(run, run.attempts.len()))?)
            }
            ["actions", "jobs", id, "logs"] => {
                let attempts = |run: &Run| {
                    (1..=run.attempts.len()).flat_map(|n| jobs(run, n)).collect::<Vec<_>>()
                };
                let mut all = repo.runs.iter().flat_map(attempts);
                let job = all.find(|job| job["id"].as_u64() == id.parse().ok())?;
                let name = utf8_percent_encode(job["name"].as_str()?, NON_ALPHANUMERIC);
                Some(
                    Reply::text(302, "")
                        .header("location", format!("{STORE}{name}?sig={SIGNATURE}")),
                )
            }
            ["commits"] => {
                let row = |text: &String| json!({ "sha": sha(text), "parents": [], "commit": { "message": text } });
                list(None, repo.history.iter().map(row).collect())
            }
            ["commits", name] => Some(match self.resolve(name) {
                Some(commit) => Reply::json(&json!({ "sha": commit })),
                None => Reply::refusal(422, &format!("No commit found for SHA: {name}")),
            }),
            ["commits", commit, "check-runs"] => list(Some("check_runs"), self.check_runs(commit)),
            ["commits", commit, "status"] => {
                let own = repo.statuses.iter().filter(|(own, _)| own == commit);
                list(Some("statuses"), own.map(|(_, status)| status.clone()).collect())
            }
            ["commits", commit, "pulls"] => {
                let holds = |p: &&Pull| p.head == commit || p.landed.as_deref() == Some(commit);
                list(None, repo.pulls.iter().filter(holds).map(|pull| self.pull(pull)).collect())
            }
            ["pulls", number] => {
                let (pull, mut body) = pull(number).map(|pull| (pull, self.pull(pull)))?;
                body["merged"] = pull.landed.is_some().into();
                body["mergeable"] = (!pull.has_conflicts).into();
                one(body)
            }
            ["pulls", number, "reviews", id] => {
                let mut reviews = pull(number)?.reviews.iter();
                let (id, login, state, commit) = reviews.find(|own| own.0.to_string() == id)?;
                let user = json!({ "login": login });
                one(json!({ "id": id, "user": user, "state": state, "commit_id": sha(commit) }))
            }
            _ => None,
        }
    }

    fn resolve(&self, name: &str) -> Option<String> {
        let repo = self.repo;
        if repo.branches.iter().any(|branch| branch.name == name) {
            return Some(sha(name));
        }
        let pulls = repo.pulls.iter().flat_map(|pull| [&pull.head].into_iter().chain(&pull.landed));
        let mut known = pulls.chain(repo.runs.iter().map(|run| &run.commit));
        known.find(|commit| name.len() >= 7 && commit.starts_with(name)).cloned()
    }

    fn entries(&self, folder: &str, (file, directory): (&str, &str)) -> Vec<Value> {
        let prefix = format!("{folder}/");
        let below = self.repo.files.iter().filter_map(|path| path.strip_prefix(&prefix));
        let children: std::collections::BTreeMap<_, _> = below
            .map(|rest| rest.split_once('/').map_or((rest, file), |(name, _)| (name, directory)))
            .collect();
        let entries = children.into_iter().map(|(name, kind)| {
            let path = format!("{prefix}{name}");
            json!({ "name": name, "type": kind, "sha": sha(&path), "path": path })
        });
        entries.collect()
    }

    fn runs(&self, workflow: Option<usize>) -> Option<Reply> {
        let (branch, commit) = (self.pager.value("branch"), self.pager.value("head_sha"));
        let runs = self.repo.runs.iter().filter(|run| {
            workflow.is_none_or(|id| id == run.workflow)
                && branch.as_ref().is_none_or(|name| name == run.branch)
                && self.pager.value("event").is_none_or(|event| event == run.event)
                && commit.as_ref().is_none_or(|commit| *commit == run.commit)
        });
        let rows = runs.map(|run| self.run(run, run.attempts.len()));
        Some(self.pager.page(Some("workflow_runs"), rows.collect()))
    }

    fn run(&self, run: &Run, attempt: usize) -> Value {
        let created = *STARTED - SignedDuration::from_mins(run.minutes_old.unwrap_or(0));
        let workflow = &self.repo.workflows[run.workflow - 1];
        let is_own = self.repo.files.contains(&workflow.path);
        let kind = if is_own { "workflows" } else { "required_workflows" };
        let fields = json!({
            "id": run.id,
            "name": workflow.name,
            "path": workflow.path,
            "workflow_url": format!("https://api.example/actions/{kind}/{}", run.workflow),
            "workflow_id": run.workflow,
            "check_suite_id": run.id * 2,
            "event": run.event,
            "head_sha": run.commit,
            "run_attempt": attempt,
            "created_at": created.to_string(),
            "repository": { "id": self.id },
            "head_repository": { "id": if run.is_from_fork { 9999 } else { self.id } },
            "html_url": format!("https://git.example/{}/actions/runs/{}", self.repo.name, run.id),
        });
        with_result(fields, run.attempts[attempt - 1].0)
    }

    fn jobs(&self, run: &Run, attempt: usize) -> Vec<Value> {
        let mut jobs = jobs(run, attempt);
        for job in &mut jobs {
            job["html_url"] = format!("https://git.example/jobs/{}", job["id"]).into();
            let name = job["name"].clone();
            for (_, fields) in self.repo.job_fields.iter().filter(|(own, _)| name == *own) {
                job.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
            }
        }
        jobs
    }

    fn check_runs(&self, commit: &str) -> Vec<Value> {
        let runs = self.repo.runs.iter().filter(|run| run.commit == commit);
        let outside = (1..).zip(&self.repo.checks).filter(|(_, check)| check.0 == commit);
        let outside = outside.map(|(id, (_, name, result, app))| {
            let (suite, app) = (json!({ "id": app }), json!({ "id": app, "name": "Other CI" }));
            with_result(json!({ "id": id, "name": name, "check_suite": suite, "app": app }), result)
        });
        let reports = runs.clone().flat_map(|run| {
            run.reports.iter().map(|(name, result)| {
                let id = 1000 - run.minutes_old.unwrap_or(0);
                let (suite, app) = (json!({ "id": run.id * 2 }), json!({ "id": ACTIONS }));
                let fields = json!({ "id": id, "name": name, "check_suite": suite, "app": app });
                with_result(fields, result)
            })
        });
        runs.flat_map(|run| jobs(run, run.attempts.len())).chain(reports).chain(outside).collect()
    }

    /// Until it is merged, `merge_commit_sha` is a trial merge. Later versions of the API drop it.
    fn pull(&self, pull: &Pull) -> Value {
        let merge = pull.landed.clone().unwrap_or_else(|| sha("trial merge"));
        json!({
            "number": pull.number,
            "state": if pull.is_open { "open" } else { "closed" },
            "head": { "ref": "topic", "sha": pull.head },
            "base": { "ref": pull.base, "sha": sha(pull.base) },
            "stack": pull.stack.map(|base| json!({ "base": { "ref": base } })),
            "merged_at": pull.landed.as_ref().map(|_| "2026-01-01T00:00:00Z"),
            "merge_commit_sha": (self.version == Some("2022-11-28")).then_some(merge),
        })
    }
}

fn repository(id: usize, repo: &Repo) -> Value {
    let default = repo.branches.first().map_or("main", |branch| &branch.name);
    json!({ "id": id, "full_name": repo.name, "default_branch": default, "archived": repo.is_archived })
}

/// Each has the fields of a job and of its check run. It runs on the runner `runner of JOB`.
fn jobs(run: &Run, attempt: usize) -> Vec<Value> {
    let jobs = (0..).zip(&run.attempts[attempt - 1].1).map(|(index, (name, result))| {
        let fields = json!({
            "id": run.id * 1000 + index,
            "name": name,
            "external_id": "0a1b2c3d-0000-5000-8000-0123456789ab",
            "runner_name": format!("runner of {name}"),
            "check_suite": { "id": run.id * 2 },
            "app": { "id": ACTIONS, "name": "GitHub Actions" },
        });
        with_result(fields, result)
    });
    jobs.collect()
}

fn with_result(mut fields: Value, result: &str) -> Value {
    let is_unfinished = ["queued", "in_progress", "waiting", "pending"].contains(&result);
    fields["status"] = if is_unfinished { result } else { "completed" }.into();
    fields["conclusion"] = (!is_unfinished).then_some(result).into();
    fields
}
