//! Passes between the compiler and a `CalixCompilation`, which knows what Truffle wants.

use std::time::Duration;

use calix_runtime::{Handle, MethodRef, Symbol, Thread, Throws, Value};
use calix_tiers::guest::{self, CallSite, Conclusion, Supervisor, Task};
use calix_tiers::listener::GuestNode;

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
        Conclusion::Installed { id, constants, nodes, code_size, frame_size } => {
            let numbers = [id.0, nodes, code_size, frame_size].map(|number| Value::Int(number as i32));
            compilation.call(t, "installed", &[&[constants.into()], &numbers[..]].concat()).map(drop)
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

/// The elements of a `String[]`, if that is not null. A null among them reads as empty.
fn strings<const N: usize>(t: &Thread, array: Value) -> Option<[String; N]> {
    let array = array.reference()?.obj(t);
    Some(std::array::from_fn(|index| array.element(index).map(|string| string.to_rust_string()).unwrap_or_default()))
}

impl Supervisor for Compilation {
    fn last_verdict(&self, t: &mut Thread) -> Throws<String> {
        let verdict = self.call(t, "lastVerdict", &[])?.reference().expect("a verdict is not null");
        Ok(verdict.obj(t).to_rust_string())
    }

    fn describe_node(&self, t: &mut Thread, object: Handle) -> Throws<Option<GuestNode>> {
        let parts = self.call(t, "describeNode", &[object.into()])?;
        Ok(strings(t, parts).map(|[class, function, source, line, text]| GuestNode {
            class,
            function,
            source: line.parse().ok().map(|line| (source, line)),
            text,
        }))
    }

    fn describe_function(&self, t: &mut Thread) -> Throws<(String, Option<(String, u32)>)> {
        let parts = self.call(t, "describeFunction", &[])?;
        let [name, source, line] = strings(t, parts).expect("every function has a description");
        Ok((name, line.parse().ok().map(|line| (source, line))))
    }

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
