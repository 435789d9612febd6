(function (host) {
  const inspectCustom = Symbol.for('nodejs.util.inspect.custom');
  let contentOf;

  function bytesOf(part, endings) {
    if (part instanceof Blob) return contentOf(part);
    if (ArrayBuffer.isView(part)) return new Uint8Array(part.buffer, part.byteOffset, part.byteLength);
    if (part instanceof ArrayBuffer) return new Uint8Array(part);
    const text = `${part}`;
    return new Uint8Array(host.encode(endings === 'native' ? text.replace(/\r\n?/g, '\n') : text, 'utf8'));
  }

  function joined(parts) {
    const all = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
    parts.reduce((at, part) => (all.set(part, at), at + part.length), 0);
    return all;
  }

  class Blob {
    #content;
    #type;

    static { contentOf = blob => blob.#content; }

    constructor(parts = [], options) {
      if (typeof parts !== 'object' || typeof parts?.[Symbol.iterator] !== 'function') {
        throw new TypeError('The parts of a Blob or File must be an array: new Blob([content])');
      }
      // Node would write each byte as its digits.
      if (ArrayBuffer.isView(parts)) throw new TypeError('The bytes of a Blob or File go in an array: new Blob([bytes])');
      const type = `${options?.type === undefined ? '' : options.type}`;
      this.#content = joined(Array.from(parts, part => bytesOf(part, options?.endings)));
      this.#type = /[^ -~]/.test(type) ? '' : type.toLowerCase();
    }

    get size() { return this.#content.length; }
    get type() { return this.#type; }

    slice(start, end, type) { return new Blob([this.#content.subarray(start, end)], { type }); }
    async bytes() { return this.#content.slice(); }
    async arrayBuffer() { return this.#content.slice().buffer; }
    async text() { return new TextDecoder().decode(this.#content); }
    stream() { throw new TypeError('Streams are not supported: use bytes(), arrayBuffer() or text()'); }

    get [host.content()]() { return this.#content; }
    get [Symbol.toStringTag]() { return 'Blob'; }
    [inspectCustom](depth, options, inspect) { return `Blob ${inspect({ size: this.size, type: this.type })}`; }
  }

  class File extends Blob {
    #name;
    #lastModified;

    constructor(parts, name, options) {
      if (arguments.length < 2) throw new TypeError('A File needs its parts and a name: new File([content], name, {type})');
      super(parts, options);
      this.#name = `${name}`.toWellFormed();
      this.#lastModified = options?.lastModified === undefined ? Date.now() : +options.lastModified || 0;
    }

    get name() { return this.#name; }
    get lastModified() { return this.#lastModified; }

    get [Symbol.toStringTag]() { return 'File'; }
    [inspectCustom](depth, options, inspect) {
      return `File ${inspect({ size: this.size, type: this.type, name: this.name, lastModified: this.lastModified })}`;
    }
  }

  return { Blob, File };
})
