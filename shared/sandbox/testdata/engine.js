// case: an optional call with a spread
// want: [{"tags":[]},[null,2],"ab"]
const out = {}, r = { name: 'a' };
out.tags = r.tags?.concat(...[['a']]) ?? [];
return [out, [r.f?.(...[1]), 2], r.name?.concat(...['b'])]
// case: a call of what an optional call returns
// want: [1,null,2,null,null,3]
const a = {};
return [1, a.b?.()(), 2, a.x?.b()(), (a.x?.b)?.(), 3]
// case: a rewritten program keeps its positions and its comparisons
// error: exception TypeError
// at: 3:17
const a = null, b = 1, c = 2;
a?.f(...[b < c > (0)]);
return 'é😀' + a.x
// case: an exception through a generator's finally
// want: "bad row"
function* rows() { try { yield 1 } finally { console.log({ done: true }) } }
async function work() { try { for (const v of rows()) throw new Error('bad row') } finally {} return 'all good' }
async function main() { return await work() }
return await main().catch(e => e.message)
// case: however deep a generator's finally goes, the exception is neither lost nor caught twice
// want: {"lost":0,"caught":4,"closed":4}
const counts = { lost: 0, caught: 0, closed: 0 };
let depth = 1;
const nest = n => { try { if (n) nest(n - 1) } finally {} };
function* rows() { try { yield 1 } finally { nest(depth *= 2) } }
const cleanUp = () => { try { for (const v of rows()) throw new Error(v) } finally {} };
const rethrow = () => { try { for (const v of rows()) throw new Error(v) } catch (e) { counts.caught++; throw e } };
const pages = { [Symbol.asyncIterator]: () => ({ next: () => ({}), return: () => (counts.closed++, {}) }) };
const stream = async () => { for await (const page of pages) for (const v of rows()) throw new Error(v) };
for (const work of [cleanUp, rethrow, stream]) {
  for (let i = 0; i < 4; i++) try { await work(); counts.lost++ } catch {}
}
return counts
// case: a function in a block can be called after it
// want: [1,2,"undefined"]
if (true) { function one() { return 1 } }
switch (1) { case 1: function two() { return 2 } }
if (!one()) { function three() {} }
return [one(), two(), typeof three]
// case: but not in strict mode
// want: "undefined"
'use strict';
{ function one() {} }
return typeof one
// case: super in a field
// want: [2,3]
class A { f() { return 1 } static g() { return 3 } }
class B extends A { n = 1; x = super.f() + this.n; static y = super.g() }
return [new B().x, B.y]
// case: break and continue in a branch that cannot run
// want: [0,1,2]
const seen = [];
outer: for (const i of [0, 1, 2]) {
  if (false) { seen.push('a', 'b'); seen.push('c', 'd'); continue }
  if (1 < 2) seen.push(i); else { seen.push('a', 'b'); seen.push('c', 'd'); break }
  while (0) { seen.push('a', 'b'); seen.push('c', 'd'); continue outer }
}
return seen
// case: a break in a finally does not capture the jumps before it
// want: [0,1]
const seen = [];
outer: for (const i of [0, 1]) {
  for (const j of [0, 1]) try { seen.push(j) } finally { if (j === 0) continue; break outer }
}
return seen
// case: yield* in a plain generator, beside an async one
// want: [[1,2],[1,2]]
function* plain() { yield* [1, 2] }
async function* stream() { yield* plain() }
return [[...plain()], await Array.fromAsync(stream())]
// case: super in an async generator is refused by name
// error: syntax_error an async generator cannot use it
// at: 2
class A { f() {} }
class B extends A { async *g() { yield super.f() } }
// case: a page number that began as text is a key like any other
// want: [true,true,true,true]
let page = '1', before = '3', none = null;
page++; --before; none++, none++;
const two = new Set([2]), found = [page, before, none].map(n => two.has(n));
for (let at = '1'; at < 3; at++) if (two.has(at)) found.push(true);
return found
// case: an async generator awaits what it returns, inside its try
// want: {"value":"insufficient_scope","done":true}
async function* last() { try { return request({ path: '/refused' }) } catch (e) { return e.code } }
return last().next()
// case: a closing increment is still the result
// want: 2
let n = 1;
n++, n++
