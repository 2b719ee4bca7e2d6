//! Serves the pages on loopback, and takes triage decisions.

use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, Uri, header};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::get;
use axum::{Form, Router};
use corpus::{Store, StoreError};
use maud::html;
use model::{Decision, Finding, FindingId, Headline};
use tokio::net::TcpListener;

use crate::address::Page;
use crate::forms::{Forms, merge_preview};
use crate::{ASSETS, Site, layout};

const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; img-src data:; form-action 'self'; frame-ancestors 'none'; base-uri 'none'";

struct Refusal(StatusCode, String);

impl From<StoreError> for Refusal {
    fn from(error: StoreError) -> Self {
        let code = match error {
            StoreError::NoSuchFinding(_) => StatusCode::NOT_FOUND,
            StoreError::AmbiguousId(_) | StoreError::SameFinding(_) => StatusCode::BAD_REQUEST,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self(code, error.to_string())
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let page =
            layout::page(self.0.canonical_reason().unwrap_or_default(), &html! { p.warning { (self.1) } });
        (self.0, Html(page)).into_response()
    }
}

/// Runs until it is dropped.
pub async fn serve(site: Site, listener: TcpListener) -> std::io::Result<()> {
    let routes = Router::new().fallback(get(read).post(write)).layer(middleware::from_fn(guard));
    axum::serve(listener, routes.with_state(site)).await
}

/// Another site can point its own name at this address, or have a browser post to it.
fn is_local(method: &Method, headers: &HeaderMap) -> bool {
    let said = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let host = said("host").unwrap_or_default();
    let name =
        host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
    let is_own_page = said("origin").is_none_or(|origin| origin.strip_prefix("http://") == Some(host))
        && said("sec-fetch-site").is_none_or(|site| site == "same-origin");
    ["localhost", "127.0.0.1", "[::1]"].contains(&name) && (method.is_safe() || is_own_page)
}

async fn guard(request: Request, next: Next) -> Response {
    let mut response = match is_local(request.method(), request.headers()) {
        true => next.run(request).await,
        false => Refusal(
            StatusCode::FORBIDDEN,
            "The dashboard answers only to localhost, and to its own pages.".into(),
        )
        .into_response(),
    };
    let added = [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    response.headers_mut().extend(added.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

fn no_such_page() -> Refusal {
    Refusal(StatusCode::NOT_FOUND, "There is no such page.".into())
}

async fn read(State(site): State<Site>, uri: Uri, Form(forms): Form<Forms>) -> Result<Response, Refusal> {
    let name = uri.path().trim_start_matches('/');
    if let Some((_, text)) = ASSETS.iter().find(|(asset, _)| *asset == name) {
        let kind =
            if name.ends_with(".css") { "text/css; charset=utf-8" } else { "text/javascript; charset=utf-8" };
        return Ok(([(header::CONTENT_TYPE, kind)], *text).into_response());
    }
    let page = if name.is_empty() { Page::Overview } else { Page::named(name).ok_or_else(no_such_page)? };
    let Page::Merge(id) = &page else {
        return Ok(Html(site.page(&page).await?.ok_or_else(no_such_page)?).into_response());
    };
    let (duplicate, _) = site.store.finding(id).await?;
    let kept = match check_is_unmerged(id, &duplicate) {
        Ok(()) => merge_target(&site.store, &duplicate, forms.into.as_deref().unwrap_or_default()).await,
        Err(refusal) => Err(refusal),
    };
    match kept {
        Ok(kept) => {
            Ok(Html(layout::page("Merge two findings", &merge_preview(&duplicate, &kept))).into_response())
        }
        Err(refusal) => come_back(&site, &duplicate, forms, refusal).await,
    }
}

async fn write(State(site): State<Site>, uri: Uri, Form(forms): Form<Forms>) -> Result<Response, Refusal> {
    let Some(Page::Finding(id)) = Page::named(uri.path().trim_start_matches('/')) else {
        return Err(no_such_page());
    };
    let (finding, _) = site.store.finding(&id).await?;
    let done = match check_is_unmerged(&id, &finding) {
        Ok(()) => carry_out(&site.store, &finding, &forms).await,
        Err(refusal) => Err(refusal),
    };
    match done {
        Ok(shown) => Ok(Redirect::to(&Page::of_finding(&shown).to_string()).into_response()),
        Err(refusal) => come_back(&site, &finding, forms, refusal).await,
    }
}

/// Gives the finding's page again, with the reason and with what was typed.
async fn come_back(
    site: &Site,
    finding: &Finding,
    forms: Forms,
    Refusal(code, why): Refusal,
) -> Result<Response, Refusal> {
    let page = site.finding_page(finding, Some(&Forms { refusal: Some(why), ..forms })).await?;
    Ok((code, Html(page)).into_response())
}

/// A form names a finding by its whole id. If that now gives another finding, the page was made before a merge.
fn check_is_unmerged(id: &str, finding: &Headline) -> Result<(), Refusal> {
    if finding.id.as_str() == id {
        return Ok(());
    }
    let why = format!("Nothing was changed: {id} has since been merged into {}.", finding.id);
    Err(Refusal(StatusCode::CONFLICT, why))
}

fn bad_form(why: impl ToString) -> Refusal {
    Refusal(StatusCode::BAD_REQUEST, format!("Nothing was changed: {}.", why.to_string()))
}

async fn merge_target(store: &Store, duplicate: &Headline, typed: &str) -> Result<Finding, Refusal> {
    match store.finding(typed.trim()).await {
        Ok((kept, _)) if kept.id == duplicate.id => Err(bad_form(StoreError::SameFinding(kept.headline.id))),
        Ok((kept, _)) => Ok(kept),
        Err(error @ (StoreError::NoSuchFinding(_) | StoreError::AmbiguousId(_))) => Err(bad_form(error)),
        Err(error) => Err(error.into()),
    }
}

/// Gives the finding to show next.
async fn carry_out(store: &Store, finding: &Headline, forms: &Forms) -> Result<FindingId, Refusal> {
    if let Some(status) = &forms.status {
        let status = status.parse().map_err(|_| bad_form(format!("`{status}` is not a status")))?;
        let decision = Decision::by_hand(status, Some(&forms.link), Some(&forms.reason)).map_err(bad_form)?;
        store.decide(&finding.id, &decision).await?;
    } else if let Some(into) = &forms.into {
        let kept = merge_target(store, finding, into).await?;
        check_is_unmerged(into, &kept)?;
        store.merge_findings(&finding.id, &kept.id).await?;
        return Ok(kept.headline.id);
    } else if let Some(split) = &forms.split {
        let merged = finding.merged.iter().find(|id| id.as_str() == split);
        store
            .unmerge(merged.ok_or_else(|| bad_form(format!("{split} is not merged into this finding")))?)
            .await?;
    } else {
        return Err(bad_form("the form asks for nothing"));
    }
    Ok(finding.id.clone())
}
