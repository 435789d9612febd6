// case: for…in visits what it visits in Node, in every position of the statement
const out = [];
const list = (source, body = () => {}) => { const keys = []; for (const key in source) keys.push(key), body(source, key); return keys; };
class Base { inherited() {} }
Base.prototype.shared = Base.prototype.shadowed = Base.prototype.hidden = 1;
const instance = Object.defineProperty(Object.assign(new Base(), { own: 1, shadowed: 2 }), 'hidden', { value: 3, enumerable: false });
const proxy = new Proxy({}, { ownKeys: () => ['b', 'a'], getOwnPropertyDescriptor: () => ({ value: 1, enumerable: true, configurable: true }) });
out.push([undefined, 5, [1, , 3], new Uint8Array(2), { b: 1, 2: 1, 1: 1, [Symbol()]: 1 }, Object.create(null), instance, proxy].map((source) => list(source)));
out.push(list({ '\ud800': 1 })[0].charCodeAt(0), list({ a: 1, b: 2, c: 3 }, (source) => delete source.b), list([1, 2, 3], (array) => array.pop()));
const closures = [], target = {};
for (let key in { a: 1, b: 2 }) closures.push(() => key);
for (target.key in { c: 1 });
for (var [first, second] in { de: 1 });
out.push(closures.map((get) => get()), target, first + second);
outer: for (const x in { a: 1, b: 1, c: 1 }) for (const y in { a: 1, b: 1 }) { if (y === 'b') continue outer; if (x === 'c') break outer; out.push(x + y); }
switch (1) { case 1: if (out) for (const key in { s: 1 }) out.push(key); }
function* generate(source) { try { for (const key in source) yield key; } finally { out.push('closed'); } }
for (const key of generate({ g: 1, h: 2 })) { out.push(key); break; }
try { for (const key in { t: 1 }) throw new Error(key); } catch (error) { out.push(error.message); }
try { for (const out in out); } catch (error) { out.push(error.name); }
for (const key in { w: 1 }) out.push(await key);
return out;
// want: [[[],[],["0","2"],["0","1"],["1","2","b"],[],["own","shadowed","shared"],["b","a"]],55296,["a","c"],["0","1"],["a","b"],{"key":"c"},"de","aa","ba","s","g","closed","t","ReferenceError","w"]
