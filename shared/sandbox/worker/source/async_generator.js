// esbuild turns an async generator into a plain one that yields a `new __await(x)` for each await, and
// drives it with the helpers that are replaced here. Its own give up on a `finally` at its first await
// when the consumer stops early, as `break` does.
(() => {
  class Delegation {
    constructor(iterable) {
      this.sync = iterable[Symbol.asyncIterator] == null;
      this.iterator = iterable[this.sync ? Symbol.iterator : Symbol.asyncIterator]();
    }
  }

  class AsyncGenerator {
    #generator;
    #delegation = null;
    #waiting = 0;
    #last;

    constructor(generator) { this.#generator = generator; }

    next(value) { return this.#enqueue('next', value); }
    throw(value) { return this.#enqueue('throw', value); }
    return(value) { return this.#enqueue('return', value); }
    [Symbol.asyncIterator]() { return this; }
    get [Symbol.toStringTag]() { return 'AsyncGenerator'; }

    // Requests take turns. The first starts at once.
    #enqueue(method, value) {
      const serve = () => this.#resume(method, value).finally(() => this.#waiting--);
      const answer = this.#waiting++ === 0 ? serve() : this.#last.then(serve, serve);
      this.#last = answer;
      return answer.then(); // a promise of its own, so that a rejection nobody handles is still noticed
    }

    async #resume(method, value) {
      if (method === 'return') {
        try { value = await value; } catch (error) { [method, value] = ['throw', error]; }
      }
      for (;;) {
        if (this.#delegation) {
          try {
            const step = await this.#forward(method, value);
            if (!step.done) return step;
            [method, value] = [method === 'return' ? 'return' : 'next', step.value];
          } catch (error) {
            [method, value] = ['throw', error];
          }
          this.#delegation = null;
        }
        const { value: yielded, done } = this.#generator[method](value);
        if (done) return { value: yielded, done };
        if (yielded instanceof Delegation) {
          [this.#delegation, method, value] = [yielded, 'next', undefined];
          continue;
        }
        try {
          if (!(yielded instanceof __await)) return { value: await yielded, done };
          [method, value] = ['next', await yielded[0]];
        } catch (error) {
          [method, value] = ['throw', error];
        }
      }
    }

    // Passes a request on to the operand of yield*.
    async #forward(method, value) {
      const { iterator, sync } = this.#delegation;
      if (method === 'return' && iterator.return == null) return { value, done: true };
      if (method === 'throw' && iterator.throw == null) {
        await iterator.return?.();
        throw new TypeError("The iterator does not provide a 'throw' method");
      }
      const step = await iterator[method](value);
      return { value: sync ? await step.value : step.value, done: Boolean(step.done) };
    }
  }

  globalThis.__asyncGenerator = (self, args, body) => new AsyncGenerator(body.apply(self, args));
  globalThis.__yieldStar = function* (iterable) { return yield new Delegation(iterable); };
})();
