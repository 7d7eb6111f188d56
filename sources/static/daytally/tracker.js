// Served as /t.js without its comment lines and indentation. It must stay under 1.5 KB gzipped.
((page, on) => {
  if (window.daytally) return;
  const script = page.currentScript;
  const address = () => location.href.split("#")[0];
  const isVisible = () => page.visibilityState == "visible";
  const itemOf = (element) => {
    const data = element?.dataset;
    return data?.itemType && { item_type: data.itemType, item_id: data.itemId, item_code: data.itemCode };
  };
  let view, shownAt, timer;

  const post = (action_type, more) =>
    fetch(new URL("collect", script.src), {
      method: "POST",
      keepalive: true,
      credentials: "omit",
      body: JSON.stringify({ action_type, url: view.url, user: script.dataset.user, ...view.item, ...more }),
    }).catch(() => {});

  // The page view waits a moment after a route change, until the new page has set its item.
  const announce = () => {
    if (!view || view.sent) return;
    view.sent = true;
    view.item = itemOf(page.querySelector("body[data-item-type],main[data-item-type]")) || view.item;
    post("PAGE_VIEW", { referrer: view.referrer });
  };

  const send = (type, more) => {
    announce();
    if (view) post(type, more);
  };

  const engage = () => {
    if (view && !view.engaged) {
      view.engaged = true;
      send("ENGAGED_VIEW");
    }
  };

  const measure = () => {
    const depth = (100 * (scrollY + innerHeight)) / page.documentElement.scrollHeight;
    if (view) view.depth = Math.min(100, Math.max(view.depth, Math.round(depth) || 0));
  };

  const resume = () => {
    if (view && !shownAt && isVisible()) {
      shownAt = performance.now();
      timer = setTimeout(engage, 1e4 - view.time);
    }
  };

  const pause = (isLast) => {
    if (!view) return;
    const action_time = shownAt ? Math.ceil(performance.now() - shownAt) : undefined;
    const scroll_depth = isLast && view.depth && !view.measured ? view.depth : undefined;
    clearTimeout(timer);
    shownAt = 0;
    view.time += action_time || 0;
    view.measured ||= scroll_depth;
    if (action_time || scroll_depth) send("PAGE_TIME", { action_time, scroll_depth });
  };

  const begin = (referrer, item) => {
    pause(true);
    const begun = (view = { url: address(), path: location.pathname, referrer, item, time: 0, depth: 0 });
    resume();
    setTimeout(() => view == begun && (announce(), measure()), 100);
  };

  const start = () => {
    begin(page.referrer, itemOf(script));
    announce();
    measure();
  };

  const navigate = () => view && address() != view.url && begin(view.url);

  for (const name of ["pushState", "replaceState"]) {
    const original = history[name];
    history[name] = function (...parts) {
      const before = address();
      original.apply(this, parts);
      // Pages replace their state to tidy the query, which is no new view.
      if (name == "pushState" ? address() != before : location.pathname != view?.path) navigate();
      else if (view) view.url = address();
    };
  }
  on("popstate", navigate);
  on("pageshow", (event) => event.persisted && start());
  on("pagehide", () => {
    pause(true);
    view = null;
  });
  // A phone may discard a hidden tab without a pagehide.
  on("visibilitychange", () => (isVisible() ? resume() : pause(matchMedia("(pointer:coarse)").matches)));
  on("scroll", measure);
  on("keydown", engage);
  on("click", ({ target }) => {
    const marked = target.closest?.("[data-daytally]");
    engage();
    if (marked) send(marked.dataset.daytally || "CLICK", itemOf(marked.closest("[data-item-type]")));
  });
  window.daytally = send;

  if (page.prerendering) on("prerenderingchange", start);
  else start();
})(document, (type, listener) => addEventListener(type, listener, true));
