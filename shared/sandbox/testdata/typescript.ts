// case: types
// want: [1,"b"]
interface Row { a: number }
type Rows = Row[];
enum Letter { A = 'a', B = 'b' }
const rows = [{ a: 1 }] satisfies Rows;
class Box<T> { constructor(private readonly item: T) {} get(): T { return this.item } }
return [new Box<number>(rows[0]!.a as number).get(), Letter.B];
// case: a type argument
// want: "/a"
return (await request<Page>({ path: '/a' })).path
// case: type arguments that are also JavaScript
// want: ["/a","/b","/c",1]
const a = await request<A | B>({ path: '/a' }), b = await request<Array<Page>> ({ path: '/b' });
const c = await request<{ path: string }>({ path: '/c' });
return [a.path, b.path, c.path, new Map<string, number>([['a', 1]]).size]
// case: a closing expression
// want: 2
const a: number = 1;
a + 1
// case: a closing name
// want: 1
const a: number = 1;
a
// case: a closing object
// want: {"a":1,"b":2}
const a: number = 1, b = 2;
{ a, b }
// case: a closing function
// want: 1
async (): Promise<number> => 1
// case: exports
// want: 1
export interface A { a: number }
export type B = A;
export default async function (): Promise<number> { return 1 }
// case: an async generator
// want: [1,2,3,"end"]
const seen = [];
async function* pages() { try { yield 1; yield* [2, 3]; yield 4 } finally { seen.push('end') } }
for await (const page of pages()) { seen.push(page); if (page === 3) break }
return seen
// case: an async generator that makes requests
// want: ["/0","/1"]
const source = { async *pages() { for (let i = 0; i < 2; i++) yield (await request({ path: '/' + i })).path } };
const paths = [];
for await (const path of source.pages()) paths.push(path);
return paths
// case: an async generator that is shared
// want: [1,2,3]
async function* count() { for (let i = 1; i <= 3; i++) { await request({ path: '/a' }); yield i } }
const shared = count();
return (await Promise.all([shared.next(), shared.next(), shared.next()])).map(step => step.value)
// case: an error keeps its line
// error: exception TypeError
// at: 5:22
// source: return ['é😀'] + rows.length
interface Row {
  a: number
}
const rows: Row[] = null;
return ['é😀'] + rows.length
// case: so does one in an async generator
// error: exception boom
// at: 3
async function* pages() {
  yield 1;
  throw new Error('boom');
}
for await (const page of pages());
// case: and a failed request
// error: insufficient_scope
// at: 3
type A = 1;

await request<A>({ path: '/refused' });
// case: and a syntax error
// error: syntax_error
// at: 2:19
type A = 1;
const a: number = ;
// case: a closing function that asks for request, beside a helper that uses the global
// want: ["/a","/b"]
const get = (path: string) => request({ path });
async (request: any) => [(await request({ path: '/a' })).path, (await get('/b')).path]
// case: an enum is a declaration
// want: "a"
enum Letter { A = 'a' }
async function main(): Promise<Letter> { return Letter.A }
