//! Passes between the compiler and a `CalixCompilation`, which knows what Truffle wants.

use std::time::Duration;

use calix_runtime::{Handle, MethodRef, Symbol, Thread, Throws, Value};
use calix_tiers::guest::{self, CallSite, Conclusion, Supervisor, Task};

pub(crate) fn compile(
    t: &mut Thread,
    compilation: Handle,
    target: Handle,
    id: i64,
    has_next_tier: bool,
    seconds: i32,
) -> Throws<()> {
    let class = target.class(t);
    let task = Task {
        target,
        target_id: id as u64,
        root: class.method("profiledPERoot", "([Ljava/lang/Object;)Ljava/lang/Object;"),
        inlined_call: class
            .method("callInlined", "(Lcom/oracle/truffle/api/nodes/Node;[Ljava/lang/Object;)Ljava/lang/Object;"),
        entry: class.field("entry"),
        has_next_tier,
        time_limit: (seconds > 0).then(|| Duration::from_secs(seconds as u64)),
    };
    let compilation = Compilation(compilation);
    match guest::compile(t, &task, &compilation)? {
        Conclusion::Installed { id, nodes, code_size, frame_size } => {
            let numbers = [id.0, nodes, code_size, frame_size].map(|number| Value::Int(number as i32));
            compilation.call(t, "installed", &numbers).map(drop)
        }
        Conclusion::Outdated => Ok(()),
        Conclusion::Failed { reason, is_too_large } => {
            let reason = t.new_string(&reason)?;
            compilation.call(t, "failed", &[reason.into(), is_too_large.into()]).map(drop)
        }
    }
}

struct Compilation(Handle);

impl Compilation {
    fn call(&self, t: &mut Thread, name: &str, arguments: &[Value]) -> Throws<Value> {
        let name = Symbol::intern(name);
        let method: Option<MethodRef> = self.0.class(t).methods.pointers().find(|method| method.name == name);
        t.call(method.expect("the glue has the method"), &[&[self.0.into()], arguments].concat())
    }
}

impl Supervisor for Compilation {
    fn admit(&self, t: &mut Thread, CallSite { callee, node, caller, nodes }: CallSite) -> Throws<Option<u32>> {
        let arguments = [callee.into(), node.into(), (caller as i32).into(), (nodes as i32).into()];
        Ok(self.call(t, "admit", &arguments)?.int().try_into().ok())
    }

    fn register(&self, t: &mut Thread, assumptions: &[Handle]) -> Throws<bool> {
        for &assumption in assumptions {
            self.call(t, "relyOn", &[assumption.into()])?;
        }
        Ok(self.call(t, "register", &[])?.boolean())
    }
}
