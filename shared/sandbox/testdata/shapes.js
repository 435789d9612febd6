// case: a body
// want: 2
const a = await Promise.resolve(1);
return a + 1;
// case: nothing
// want: null
// note: made no request, logged nothing and has no result
// case: only a comment
// want: null
// note: made no request
// return 1
// case: a closing expression
// want: 2
const a = 1;
a + 1 // the sum
// case: a closing string
// want: "hi"
'hi'
// case: a closing await
// want: {"path":"/a"}
await request({ path: '/a' });;
// case: a closing if
// want: "no"
if (1 > 2) { 'yes' } else 'no'
// case: a closing try
// want: "insufficient_scope"
try { await request({ path: '/refused' }) } catch (e) { e.code } finally { 5 }
// case: a closing object
// want: {"a":1,"b":{"c":"x"}}
const a = 1
{ a: a, b: { c: 'x' } }
// case: a closing object of names
// want: {"a":1,"b":2}
const a = 1, b = 2;
{ a, b }
// case: a closing object of one member
// want: {"a":1}
{ a: await 1 }
// case: a closing block is still a block
// want: 3
let a;
{ a = 3 }
// case: an arrow function
// want: 1
async () => { return 1 }; // done
// case: a helper and then an arrow function
// want: 1
const one = () => 1;
async () => one()
// case: a function in parentheses
// want: 1
(async function () { return 1 })
// case: a function with no name
// want: 1
const n = 1;
async function () { return n }
// case: a returned function is not called
// want: null
// calls: 0
// note: ended with a function, which was not called
return () => request({ method: 'DELETE', path: '/a' })
// case: nor is one that is returned by name
// want: null
// calls: 0
// note: was not called
const undo = () => request({ method: 'DELETE', path: '/a' });
return undo
// case: nor one that is named after it has run
// want: null
// calls: 1
// note: was not called
async function main() { await request({ method: 'DELETE', path: '/a' }) }
await main(); main
// case: nor a closing function after a request
// want: null
// calls: 1
// note: was not called
request({ path: '/a' });
async () => request({ method: 'DELETE', path: '/a' })
// case: nor the second of two closing functions
// want: null
// calls: 0
// note: was not called
async () => request({ path: '/a' });
async () => request({ method: 'DELETE', path: '/a' })
// case: nor an export after the program's own steps
// want: null
// calls: 0
// note: the function undo was never called
async function main() {}
await main();
export default async function undo() { await request({ method: 'DELETE', path: '/a' }) }
// case: nor one whose parameter nothing gives
// want: null
// calls: 0
// note: call it with its arguments
async ({ name }) => request({ method: 'DELETE', path: '/a/' + name })
// case: nor one that asks for more than request
// want: null
// calls: 0
// note: call it with its arguments
export default async function ({ request, id }) { await request({ method: 'DELETE', path: '/a/' + id }) }
// case: nor a helper after a read
// want: null
// calls: 1
// note: the function apply was never called
const all = await request({ path: '/a' });
async function apply() { await request({ method: 'DELETE', path: all.path }) }
// case: nor after a read that starts later
// want: null
// calls: 1
// note: the function apply was never called
const all = Promise.resolve().then(() => 0).then(() => request({ path: '/a' }));
async function apply() { await request({ method: 'DELETE', path: (await all).path }) }
// case: nor after a main that found nothing to do
// want: null
// calls: 0
// note: the function undo was never called
async function main() {}
const done = main();
async function undo() { await request({ method: 'DELETE', path: '/a' }) }
// case: nor one of two
// want: null
// calls: 0
// note: the functions main, rollback were never called
async function main() { await request({ method: 'POST', path: '/a' }) }
async function rollback() { await request({ method: 'DELETE', path: '/a' }) }
// case: nor an export that has run under a wrapper
// want: null
// calls: 1
// note: was not called
const wrap = f => () => f(), main = wrap(() => request({ method: 'DELETE', path: '/a' }));
await main();
export default main
// case: nor a generator
// want: null
// calls: 0
// note: the function steps was never called
function* steps() { yield request({ method: 'DELETE', path: '/a' }) }
// case: main before its helpers
// want: 4
const seen = new Set([2]);
async function main() { return twice([...seen][0]) }
function twice(n) { return n * 2 }
// case: a function that calls itself at once
// want: 1
(async () => { return 1 })();
// case: a function and its call
// want: 1
// calls: 1
async function main() { await request({ path: '/a' }); return 1 }
main()
// case: a call and then its function
// want: 1
// calls: 1
main();
async function main() { await request({ path: '/a' }); return 1 }
// case: a function alone
// want: "main"
const branch = 'main'; // main
async function main() { return { main: branch }.main }
// case: a constant function alone
// want: 6
const factorial = async (n = 3) => n ? n * await factorial(n - 1) : 1;
// case: an unused function after other statements is not called
// want: null
// calls: 1
// note: the function wipe was never called
const found = [];
for (const id of [1]) found.push(await request({ path: '/a' }));
async function wipe() { await request({ method: 'DELETE', path: '/a' }) }
// case: nor is one that needs arguments
// want: null
// calls: 0
// note: the function remove was never called
async function remove(id) { await request({ method: 'DELETE', path: '/a/' + id }) }
// case: nor is one that was assigned
// want: null
// calls: 0
// note: was not called
const tools = {};
tools.wipe = () => request({ method: 'DELETE', path: '/a' });
// case: export default
// want: 1
export default async function () { return 1 }
// case: export default with a name, before its helper
// want: 2
export default async function run() { return two() }
export const two = () => 2;
// case: export default of an arrow function
// want: 1
export default async () => 1;
// case: export default of a name
// want: 1
async function run() { return 1 }
export default run;
// case: export default of a value
// want: {"a":1}
export default { a: 1 };
// case: export as default
// want: 1
const run = () => 1, other = 2;
export { other, run as default };
// case: an export that the program calls runs once
// want: 1
// calls: 1
export default async function run() { await request({ path: '/a' }); return 1 }
await run();
// case: also when it is exported by name
// want: null
// calls: 1
const run = async () => { await request({ path: '/a' }) };
await run();
export default run
// case: export default of a variable
// want: [1]
const rows = [];
rows.push(1);
export default rows
// case: export in a string is text
// want: "\nexport default 1\n"
export default () => `
export default 1
`
// case: a fence
// want: 1
```js
return 1
```
// case: a fence with no language, around TypeScript
// want: 1

```
const a: number = 1
a
```

// case: a fence on one line
// want: 1
```javascript return 1```
// case: a fence among words is not the program
// error: syntax_error counts only around the whole program
// calls: 0
Do not run this:
```ts
await request({ method: 'DELETE', path: '/a' })
```
// case: nor is one that words follow
// error: syntax_error counts only around the whole program
// calls: 0
```js
await request({ method: 'DELETE', path: '/a' })
```
and then the rest
// case: nor one that never closes
// error: syntax_error counts only around the whole program
// calls: 0
```js
await request({ method: 'DELETE', path: '/a' })
// case: nor are two
// error: syntax_error counts only around the whole program
// calls: 0
```js
await request({ method: 'DELETE', path: '/a' });
```
or
```js
return 1
```
// case: a fence that breaks a template literal
// error: syntax_error counts only around the whole program
// calls: 0
await request({ method: 'POST', path: '/a' });
const text = `Steps:
```js
run
```
`;
// case: a fence in a comment does not stand in for a broken program
// error: syntax_error
/* For example:
```js
return 1
```
*/
const = 2
// case: a fence in a string is text
// want: "```js"
```js
return "```js"
```
// case: a shebang
// want: 1
#!/usr/bin/env node
return 1
// case: the program's names shadow the globals
// want: 3
const request = 1, search = 2;
return request + search
// case: strict mode
// error: exception undeclared is not defined
'use strict';
undeclared = 1
// case: comparisons stay comparisons
// want: [true,false]
const a = 1, b = 2, f = (...all) => all;
return f(a < b, a > (b))
// case: a closing function that asks for request
// want: [1]
async (request) => request({ path: '/json', body: '[1]' })
// case: or for an object that has it
// want: [1]
export default async function ({ request }) { return request({ path: '/json', body: '[1]' }) }
// case: a default argument stays
// want: 10
async (limit = 10) => limit
// case: using
// want: ["body","async","sync"]
const order = [];
{
  using a = { [Symbol.dispose]: () => order.push('sync') };
  await using b = { [Symbol.asyncDispose]: async () => order.push('async') };
  order.push('body');
}
return order;
// case: an integer that a Number would round
// error: syntax_error write the BigInt 1234567890123456789n
// at: 2:16
// calls: 0
await request({ path: '/a' });
return 1 === - 1234567890123456789
// case: also with types, as a key
// error: syntax_error 9_007_199_254_740_993n
// at: 2
type A = 1;
return { 9_007_199_254_740_993: 1 }
// case: large numbers that are not ids
// want: [9007199254740992,1000000000000000000,1234567890123456800,1234567890123456789]
return [9007199254740992, 1000000000000000000, 1.234567890123456789e18, 1234567890123456789n]
