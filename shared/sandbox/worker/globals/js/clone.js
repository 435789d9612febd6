(function ({ copyResponse }) {
  const errorClasses = { EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError, __proto__: null };
  const uncloneable = /^(Promise|WeakMap|WeakSet|Symbol|URL|URLSearchParams|(Async)?Generator|.*Iterator.*|Intl\..*)$/;

  const refuse = what => { throw new DOMException(`${what} could not be cloned.`, 'DataCloneError'); };
  const hide = (object, key, value) => Object.defineProperty(object, key, { value, writable: true, configurable: true });

  // `copies` maps each object met to its copy, which keeps cycles and shared parts.
  function clone(value, copies) {
    if (typeof value === 'function' || typeof value === 'symbol') refuse(String(value));
    if (typeof value !== 'object' || value === null) return value;
    const known = copies.get(value);
    if (known) return known;
    const unread = copyResponse(value);
    if (unread) return copies.set(value, unread), unread;
    if (Array.isArray(value)) return copyProperties(value, new Array(value.length), copies);
    const isPlain = Object.getPrototypeOf(value) === Object.prototype;
    return (!isPlain && cloneBuiltIn(value, copies)) || copyProperties(value, {}, copies);
  }

  function copyProperties(value, copy, copies) {
    copies.set(value, copy);
    const keys = Object.keys(value);
    for (let i = 0; i < keys.length; i++) {
      const key = keys[i], item = clone(value[key], copies);
      if (key === '__proto__') Object.defineProperty(copy, key, { value: item, writable: true, enumerable: true, configurable: true });
      else copy[key] = item;
    }
    return copy;
  }

  // Gives undefined for an instance of the program's own class, which is copied as a plain object.
  function cloneBuiltIn(value, copies) {
    const kind = Object.prototype.toString.call(value).slice(8, -1);
    const keep = copy => (copies.set(value, copy), copy);
    if (ArrayBuffer.isView(value)) {
      return keep(new globalThis[kind](clone(value.buffer, copies), value.byteOffset, value.length ?? value.byteLength));
    }
    switch (kind) {
      case 'Date': return keep(new Date(value.getTime()));
      case 'RegExp': return keep(new RegExp(value.source, value.flags));
      case 'ArrayBuffer': return keep(value.slice(0));
      case 'Blob': return keep(new Blob([value], value));
      case 'File': return keep(new File([value], value.name, value));
      case 'Boolean': case 'Number': case 'String': case 'BigInt': return keep(Object(value.valueOf()));
      case 'Map': {
        const copy = keep(new Map());
        for (const [key, item] of value) copy.set(clone(key, copies), clone(item, copies));
        return copy;
      }
      case 'Set': {
        const copy = keep(new Set());
        for (const item of value) copy.add(clone(item, copies));
        return copy;
      }
      case 'Error': {
        const copy = keep(new (errorClasses[value.name] ?? Error)(Object.hasOwn(value, 'message') ? value.message : undefined));
        if (Object.hasOwn(value, 'cause')) hide(copy, 'cause', clone(value.cause, copies));
        return hide(copy, 'stack', value.stack);
      }
    }
    if (uncloneable.test(kind)) refuse(`#<${kind}>`);
  }

  function structuredClone(value, options) {
    if (arguments.length === 0) throw new TypeError('The "value" argument must be specified');
    if (options?.transfer?.length) throw new TypeError('The transfer option of structuredClone is not supported');
    return clone(value, new Map());
  }

  return { structuredClone };
})
