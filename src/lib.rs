pub mod machine;
pub mod program;
pub mod syntax;
