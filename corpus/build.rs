fn main() {
    // `sqlx::migrate!` embeds these files without telling cargo.
    println!("cargo:rerun-if-changed=migrations");
}
