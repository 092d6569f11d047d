fn main() {
    // sqlx embeds the migrations, and cannot tell cargo about a new one.
    println!("cargo:rerun-if-changed=migrations");
}
