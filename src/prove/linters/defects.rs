//! The defects that each kind of tool exists to find, by language.
//!
//! Each lies in a function that nothing calls, so that no test beside the tool trips over it. A
//! linter's holds several faults, of which one is grave and has no automatic fix. A formatter's
//! leaves a change behind when it is mended, which a later `git diff` sees.

use crate::command::ToolKind;
use crate::syntax::name::is_in;

/// Stands for a number, which keeps the names in one package apart.
const NUMBER: &str = "NUMBER";

/// No language parses this.
pub const SYNTAX_ERROR: &str = "\n) ] } ( \"planted: [\n";

struct Defects {
    endings: &'static str,
    lint: &'static str,
    layout: &'static str,
    types: &'static str,
}

const NONE: Defects = Defects { endings: "", lint: "", layout: "", types: "" };

const SCRIPT: Defects = Defects {
    endings: "js mjs cjs jsx",
    lint: "\nfunction plantedNUMBER(value) {\n  var unused = 1;\n  debugger;\n  if (value == null || value == 1) {\n    eval(value);\n  }\n  console.log({ twice: 1, twice: 2 });\n  return undefinedName;\n}\n",
    layout: "\nfunction   plantedNUMBER( a,b ){return [a ,b]}\n\n\n\n",
    types: "\n/** @returns {number} */\nfunction plantedNUMBER() {\n  return \"text\";\n}\n",
};

static DEFECTS: &[Defects] = &[
    Defects {
        endings: "py",
        lint: "\n\ndef planted_NUMBER(value=[]):\n    import os\n\n    unused = eval(value)\n    if value == None:\n        print(value)\n    return undefined_name\n",
        layout: "\nimport sys\nimport os\ndef   planted_NUMBER( a,b ):return [a ,b]\n\n\n\n",
        types: "\n\ndef planted_NUMBER() -> int:\n    return \"text\"\n",
    },
    SCRIPT,
    Defects {
        endings: "ts mts cts tsx",
        types: "\nfunction plantedNUMBER(): number {\n  return \"text\";\n}\n",
        ..SCRIPT
    },
    Defects {
        endings: "rs",
        lint: "\nfn planted_NUMBER(value: u8) -> bool {\n    let unused = 1;\n    return value == value;\n}\n",
        layout: "\n#[allow(dead_code)] fn   planted_NUMBER( ){ }\n\n\n\n",
        types: "\nfn planted_NUMBER() -> u8 {\n    \"text\"\n}\n",
    },
    Defects {
        endings: "go",
        lint: "\nfunc Planted_NUMBER(value int) error {\n\tvalue = value\n\tPlanted_NUMBER(value)\n\treturn nil\n\tpanic(value)\n}\n\nfunc plantedNUMBER() {}\n",
        layout: "\nfunc   plantedNUMBER( ){ }\n\n\n\n",
        ..NONE
    },
    Defects {
        endings: "rb",
        lint: "\ndef plantedNUMBER( value )\n  unused = eval(value)\n  return { twice: 1, twice: 2 }\n  value\nend\n",
        ..NONE
    },
    Defects {
        endings: "sh bash",
        lint: "planted_NUMBER() {\n  unused=$1\n  echo $2 $@\n}\n",
        layout: "planted_NUMBER(  )   {   echo   planted;}\n\n\n\n",
        ..NONE
    },
    Defects {
        endings: "c cc cpp h hpp",
        layout: "\nextern   int   planted_NUMBER  (  int,int ) ;\n\n\n\n",
        ..NONE
    },
    Defects {
        endings: "css scss less",
        lint: "\n.planted-NUMBER {\n  colour: #12345z;\n}\n\n.planted-NUMBER {\n}\n",
        layout: "\n.planted-NUMBER   {color:red}\n\n\n\n",
        ..NONE
    },
    Defects {
        endings: "md",
        lint: "\n#Planted\n\n\n\n###### Planted.\n[empty]()\n",
        layout: "\n#    Planted\n\n\n\n",
        ..NONE
    },
    Defects {
        endings: "yml yaml",
        lint: "\nplanted:    1   \nplanted: 2\n\n\n\n",
        layout: "\n# planted   \n\n\n\n",
        ..NONE
    },
    Defects { endings: "json", layout: "   \n\n\n\n", ..NONE },
];

pub fn defect(kind: ToolKind, ending: &str) -> Option<&'static str> {
    let defects = DEFECTS.iter().find(|it| is_in(it.endings, ending))?;
    let defect = match kind {
        ToolKind::Linter => defects.lint,
        ToolKind::Formatter => defects.layout,
        ToolKind::TypeChecker => defects.types,
        _ => "",
    };
    Some(defect).filter(|it| !it.is_empty())
}

pub fn with_defect(text: &str, ending: &str, defect: &str, number: usize) -> String {
    let mut defect = defect.replace(NUMBER, &number.to_string());
    if text.contains("\r\n") {
        defect = defect.replace('\n', "\r\n");
    }
    // A script's last command gives its status, and its first comments hold its directives.
    let is_comment = |line: &&str| line.starts_with('#') || line.trim().is_empty();
    let (before, after) = match ending {
        "sh" | "bash" => {
            text.split_at(text.split_inclusive('\n').take_while(is_comment).map(str::len).sum())
        }
        _ => (text, ""),
    };
    let gap = if before.is_empty() || before.ends_with('\n') { "" } else { "\n" };
    [before, gap, &defect, after].concat()
}
