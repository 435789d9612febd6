// Evaluates to the loop of request.all. Each page is an ordinary request, whose reply has a summary of the response
// (see execute/paging.go). The paginator turns summaries into steps, so nothing here knows how an API pages.
(async (request, paginator, stateOption, options, ...others) => {
  if (typeof options !== 'object' || options === null || others.length > 0 && typeof others[0] !== 'number') {
    throw new TypeError("request.all() takes one object with all its options: request.all({path: '/things', query, max})");
  }
  const sendRequest = state => {
    const reply = request({ ...options, [stateOption]: state });
    reply.catch(() => {}); // it matters only if the paginator awaits this page
    return reply;
  };
  options = { ...options };
  if (options.max === Infinity) delete options.max;

  const items = [], replies = [sendRequest('')];
  for (let index = 0; index >= 0;) {
    let page, body, step;
    try {
      [page, body] = await replies[index];
    } catch (error) {
      step = paginator.acceptError(error);
    }
    replies[index] = null;
    options = page?.options ?? options; // as the first request had them, whatever the program has changed since
    step ??= paginator.acceptPage(page.summary, options.method ?? 'GET', options.path);
    if (step.reset) items.length = 0;
    const list = step.start < step.end && page.itemsPath.reduce((object, name) => object[name], body);
    for (let i = step.start; i < step.end; i++) items.push(list[i]);
    for (const state of step.requests) replies.push(sendRequest(state));
    index = step.await;
  }
  return items;
})
