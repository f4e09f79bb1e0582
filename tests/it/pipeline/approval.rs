//! Questions, and who may answer them.

use ssh_key::private::Ed25519Keypair;
use ssh_key::{LineEnding, PrivateKey};

use super::*;

fn waiting_to_deploy() -> Project {
    let project = Project::new();
    for (seed, who) in [(2, "eve"), (1, "ana")] {
        let key = PrivateKey::from(Ed25519Keypair::from_seed(&[seed; 32]));
        project.write(&format!("../{who}"), key.to_openssh(LineEnding::LF).unwrap());
        project.write("approvers", format!("{who} {}", key.public_key().to_openssh().unwrap()));
    }
    let (work, ship) = (step("work", "files", WORK, ""), step("ship", "commit", COMMIT, ""));
    let live = step("live", "deployed", DEPLOY, &format!("{PROBE}\napproval = true"));
    let project = bare(project, &["approvers = 'approvers'", &work, &ship, &live]);
    project.judge(RUN).untrusted("waiting").item("live", "waiting");
    project
}

#[test]
fn only_an_approvers_key_opens_the_step_and_the_receipt_names_it() {
    let project = waiting_to_deploy();
    project.truegreen("pipeline approve r").exits(2).says("signed");
    project.truegreen("pipeline deny r --key ../eve").exits(2).says("does not allow");
    project.truegreen(RESUME).exits(2).says("truegreen pipeline approve r --key KEY");
    project.truegreen("pipeline approve r --key ../ana").exits(0);
    project.truegreen("pipeline approve r --key ../ana").exits(2).says("no open question");
    project.judge(STATUS).untrusted("run-unfinished");
    assert_eq!(calls(&project), "work ship");
    let answer = project.judge(RESUME).green();
    assert_eq!(receipt(&project, &answer)["predicate"]["approvals"][0]["by"], "ana");
    project.judge(&format!("{RESUME} --receipt ../signed --sign ../ana")).green();
    project.judge("verify ../signed --signers approvers --commit truegreen/r").green();
    assert_eq!(calls(&project), "work ship live");
}

#[test]
fn a_denial_is_final_and_cannot_be_edited_into_an_approval() {
    let project = waiting_to_deploy();
    project.truegreen("pipeline deny r --key ../ana").exits(0);
    project.judge(RESUME).red("denied").item("live", "failed");
    project.write(JOURNAL, project.read(JOURNAL).replace("\"deny\"", "\"approve\""));
    project.judge(RESUME).untrusted("bad-journal").mentions("does not match its signature");
    assert_eq!(calls(&project), "work ship");
}
