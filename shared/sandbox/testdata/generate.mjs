// Makes ordinary programs from seeds, runs each in Node, and prints [{seed, code, want}].
// usage: node generate.mjs FIRST COUNT
//
// A program logs values as it goes and returns the log. Its loops are short and its functions call
// only earlier ones, so it always ends.

const prelude = `const out = [];
const show = v => v instanceof Error ? v.own ?? v.name : typeof v === 'function' ? 'function' : v === undefined ? 'undefined' : JSON.stringify(v)?.slice(0, 200);
const log = v => (out.length < 300 && out.push(show(v)), v);
const fail = own => { throw Object.assign(new Error(own), { own }) };
const row = { id: 7, name: 'Ann Lee', tags: ['a', 'b'], none: null, owner: { id: 2, list: [3, 1, 2] }, add(...n) { return n.reduce((a, b) => a + b, this.id) }, self() { return this }, maker() { return n => n + 1 } };
`;

function generate(seed) {
  let state = Math.imul(seed, 0x9e3779b1) | 1, names = 0;
  const below = n => (state ^= state << 13, state ^= state >>> 17, state ^= state << 5, (state >>> 0) % n);
  const pick = list => list[below(list.length)];
  const chance = percent => below(100) < percent;
  const repeat = (least, most, make) => Array.from({ length: least + below(most - least + 1) }, make);
  const fresh = prefix => prefix + names++;

  // A scope knows its variables by type, and which statements and operators may stand in it.
  const inner = (s, changes) => ({ ...s, vars: [...s.vars], depth: s.depth - 1, ...changes });
  const inFunction = (s, changes) => inner(s, { async: false, generator: false, loop: false, breaks: false, labels: [], ...changes });
  const declare = (s, type, mutable = false, name = fresh(type[0])) => (s.vars.push({ name, type, mutable }), name);
  const variable = (s, type, mutable = false) => pick(s.vars.filter(v => v.type === type && (v.mutable || !mutable)).concat({})).name;

  // In a form, «type» stands for an expression, and «type:a,b» for an arrow function of a and b that returns one.
  const patterns = [String.raw`/\d+/`, String.raw`/(\w)(\w)?/`, '/[a-c]/i', String.raw`/\s+/`, '/(?<first>[A-Z])(?<rest>[a-z]*)/', '/^.|.$/', '/a*?/', '/(?<=a)./', String.raw`/\b/`,
    '/[😀🚀]/', '/😀|é/i', String.raw`/[\ud800-\udbff][\udc00-\udfff]/`, String.raw`/\p{L}+/u`, '/[^ -~]/', '/(a)|(b)/', String.raw`/(.)\1/`, '/$/m', '/(?:)/u', String.raw`/\W/`, '/,(?!b)/'];
  const forms = {
    number: ['«number» + «number»', '«number» - «number»', '«number» * 2', '«number» % 3', '«number» / 4', '-«number»', '«number» | 0', '«number» >>> 1', '«list».length', '«string».length',
      'Math.max(0, ...«list»)', 'Math.round(«number»)', 'row.add(...«list»)', 'row.owner?.id', 'row.gone?.id ?? «number»', 'row.gone?.add(...«list») ?? «number»', 'row.add?.(«number», ...«list»)',
      'row.self?.().add(«number»)', 'row.gone?.maker()(«number») ?? 1', 'row?.maker()(«number»)', '«list».reduce(«number:number,number», 0)', '«list».indexOf(«number»)', '«list».at(-1) ?? 0',
      '«list».findLastIndex(«boolean:number»)', '«string».search(«pattern»)', 'Number(«string») || 0', 'parseInt(«string») || 0', '+«boolean»', 'new Set(«list»).size', '«object».a ?? «number»',
      '«object»?.[«string»]?.length ?? 0', '(({ a = «number», ...rest }) => Object.keys(rest).length + a)(«object»)', '(([a = 1, , b = a] = []) => a + b)(«list»)', '(function () { return arguments.length })(...«list», 1)'],
    string: ['«string» + «number»', '`${«number»}-${«string»}`', '`a${`b${«any»?.length}`}`', '«string».toUpperCase()', '«string».slice(«number», 5)', '«string».padStart(4, "0")', '«string».trim()', '«list».join()',
      '«string».replace(«pattern», "<$&$1>")', '«string».replace(«global», m => m.length)', '«string».replaceAll("a", «string»)', '«string».split(«pattern»).join("|")', '«string».match(«pattern»)?.[0] ?? ""',
      '[...«string».matchAll(«global»)].map(m => m.index + m[0]).join()', '«pattern».exec(«string»)?.groups?.first ?? "-"', 'typeof «any»', '«number».toFixed(1)', 'String(«number»)', 'JSON.stringify(«object»)',
      'Object.keys(«object»).join()', '[...«string»].reverse().join("")', 'row.none?.name ?? «string»', '((parts, ...values) => parts.raw.join("|") + values)`a${«number»}\\n${«string»}`', '«string».at(«number») ?? ""'],
    boolean: ['«number» < «number»', '«number» === «number»', '«string» >= «string»', '«any» == null', '«number» == «string»', '!«any»', '«boolean» && «boolean»', '«boolean» || «boolean»', '«list».includes(«number»)',
      'new Set([0, 1, 2, 3]).has(«number»)', 'Object.is(«number», «number»)',
      '«list».some(«boolean:number»)', '«pattern».test(«string»)', '«string».startsWith("a")', '"a" in «object»', '«any» instanceof Array', 'delete «object»?.a', 'delete row.gone?.a.b'],
    list: ['[«number», ...«list»]', '[...«list», ...«list»].slice(0, 4)', '«list».map(«number:number,number»)', '«list».filter(«boolean:number»)', '«list».flatMap(«list:number»).slice(0, 4)', '«list».toSorted((a, b) => (a || 0) - (b || 0))',
      '«list».toReversed()', '[...new Set(«list»)]', 'Array.from({ length: 2 }, (_, i) => i + «number»)', 'row.gone?.concat(...[«list»]) ?? «list»', 'row.owner?.list.concat(...[«list»])', '[...«iterable»]',
      'Array.from(«iterable»)', '[...new Map(«list».map((n, i) => [n, i])).values()]', 'Iterator.from(«iterable»).take(2).toArray()', '(([a, ...rest]) => rest)(«iterable»)'],
    object: ['{ a: «number», b: «any» }', '{ ...«object», a: «number» }', '{ [«string»]: «any», 2: 1 }', '{ ...(«boolean» && { b: «string» }) }', '{ get a() { return 3 }, b: «list» }',
      'Object.fromEntries(Object.entries(«object»).map(([k, v]) => [k + 1, v]))', 'Object.groupBy(«list», «string:number»)', 'structuredClone(«object»)', 'JSON.parse(JSON.stringify(«object»))', 'Object.assign({}, «object», «object»)'],
    any: ['«number»', '«string»', '«boolean»', '«list»', '«object»', '«any» ?? «any»', '«any» && «any»', '«any» || «any»', 'row.none?.[«string»]', 'row.gone?.(«any»)', 'void «any»', '[«any», «any»]', '(row.gone?.a)?.()'],
    iterable: ['«list»', 'new Set(«list»)', '«list».values()'],
  };
  const leaves = {
    number: () => pick(['0', '1', '2', '3', '10', '1.5', '-1']),
    string: () => pick(['""', '"a"', '"ab,c 12"', '"Ann  Lee"', '"é😀a"', '"7"', '"a\\nb"', 'row.name']),
    boolean: () => pick(['true', 'false']),
    list: () => pick(['[]', '[1]', '[1, 2, 3]', '[2, 0, 2]']),
    object: () => pick(['{}', '{ a: 1, b: "x" }']),
    any: () => pick(['null', 'undefined', '0', '"a"']),
    iterable: () => '[1, 2]',
  };

  function expression(s, type, depth = 2) {
    if (type === 'pattern') return pick(patterns);
    if (type === 'global') return pick(patterns) + 'g';
    const sub = (t = type) => expression(s, t, depth - 1);
    if (depth <= 0 || chance(15)) return variable(s, type) ?? `(${leaves[type]()})`;
    const callee = variable(s, type === 'iterable' ? 'generator' : 'function'), counter = variable(s, 'number', true), instance = variable(s, 'instance'), task = variable(s, 'task');
    const numeric = type === 'number' || type === 'any';
    const special = pick([
      () => `(${sub('boolean')} ? ${sub()} : ${sub()})`,
      () => `(log(${sub('any')}), ${sub()})`,
      () => chance(20) && `(${sub('boolean')} ? fail('${fresh('e')}') : ${sub()})`,
      () => s.async && `(await ${sub()})`,
      () => s.async && numeric && task && `(await ${task}(${sub('number')}))`,
      () => s.generator && numeric && `((yield ${sub('number')}) ?? 1)`,
      () => numeric && counter && `(${pick([`${counter}++`, `--${counter}`, `${counter} ${pick(['=', '+=', '||=', '&&=', '??='])} ${sub('number')}`])})`,
      () => numeric && instance && `(${instance}${pick(['.total', '.field', `.step(${sub('number')})`, `?.step(...${sub('list')}, 1)`, '.arrow()', `.total = ${sub('number')}`, '.total++'])})`,
      () => (numeric || type === 'iterable') && callee && `${callee}(${sub('number')})`,
    ]);
    const made = chance(type === 'iterable' ? 30 : 45) && special() || type === 'iterable' && callee && chance(70) && `${callee}(${sub('number')})`;
    return made || `(${pick(forms[type]).replace(/«(\w+)(?::([\w,]+))?»/g, (_, result, parameters, at, form) => {
      if (!parameters) return expression(/=>|function/.test(form) ? inFunction(s) : s, result, depth - 1);
      const body = inFunction(s);
      return `(${parameters.split(',').map(t => declare(body, t))}) => ${expression(body, result, depth - 1)}`;
    })})`;
  }

  const statements = (s, most = 3) => repeat(1, most, () => (chance(50) ? `log(${names++});\n` : '') + statement(s)).join('\n');
  const block = (s, changes) => `{\n${statements(inner(s, changes))}\n}`;
  const functionBody = s => `{\n${statements(s)}\nreturn ${expression(s, 'number')};\n}`;

  function loop(s) {
    const label = chance(30) && fresh('label'), body = inner(s, { loop: true, breaks: true, labels: label ? [...s.labels, label] : s.labels });
    const e = type => expression(s, type), i = fresh('i'), counter = () => declare(body, 'number', false, i), stream = variable(s, 'stream');
    const [before, head, tail = ''] = pick([
      () => ['', `for (let ${counter()} = 0; ${i} < 2; ${i}++)`],
      () => ['', `for (var ${counter()} = 2; ${i} > 0; ${i}--)`],
      () => ['', `for (const ${counter()} of ${e('iterable')})`],
      () => ['', `for (const ${counter()} of ${e('iterable')})`],
      () => ['', `for (const [${declare(body, 'string')}, ${declare(body, 'any')} = 1] of Object.entries(${e('object')}))`],
      () => ['', `for (const ${declare(body, 'string')} in ${e('object')})`],
      () => [`let ${counter()} = 0;\n`, `while (${i}++ < 2)`],
      () => [`let ${counter()} = 0;\n`, 'do', ` while (++${i} < 2);`],
      () => ['', `for ${s.async ? 'await ' : ''}(const ${counter()} of ${s.async && stream ? `${stream}(1)` : e('iterable')})`],
    ])();
    return `${before}${label ? label + ': ' : ''}${head} {\n${statements(body)}\n}${tail}`;
  }

  function tryStatement(s) {
    const handler = () => pick([` catch (error) {\nlog(error);\n${statements(inner(s))}\n}`, ` catch ${block(s)}`, ` catch ({ name }) {\nlog(name);\n${statements(inner(s))}\n}`]);
    const cleanup = () => ` finally ${block(s)}`;
    return `try ${block(s)}${pick([handler, cleanup, () => handler() + cleanup()])()}`;
  }

  function switchStatement(s) {
    const cases = ['case 0:', 'case 1:', 'case 2:'].slice(below(3));
    if (chance(70)) cases.splice(below(cases.length + 1), 0, 'default:');
    return `switch (${expression(s, 'number')}) {\n${cases.map(label => `${label}\n${statements(inner(s, { breaks: true }), 2)}${pick(['', '\nbreak;'])}`).join('\n')}\n}`;
  }

  function functionDeclaration(s) {
    const [type, keyword] = pick([['function', 'function'], ['generator', 'function*'], ['generator', 'function*'], ['task', 'async function'], ['stream', 'async function*']]);
    const body = inFunction(s, { async: keyword.startsWith('async'), generator: keyword.endsWith('*') }), name = fresh(type[0]);
    const first = declare(body, 'number', true), parameters = pick([() => first, () => `${first}, ${declare(body, 'number')} = ${first} + 1`, () => `${first}, ...${declare(body, 'list')}`])();
    const text = body.generator ? `{\ntry {\nyield ${first};\n${statements(inner(body))}\n} finally ${block(body)}\n}` : functionBody(body);
    declare(s, type, false, name);
    const declaration = !body.generator && chance(50) ? `const ${name} = ${body.async ? 'async ' : ''}(${parameters}) => ${text};` : `${keyword} ${name}(${parameters}) ${text}`;
    if (body.async && !s.async) return declaration;
    const wait = body.async ? 'await ' : '';
    return `${declaration}\n${body.generator ? `for ${wait}(const v of ${name}(2)) {\nlog(v);\n${statement(inner(s, { loop: true, breaks: true }))}\n}` : `log(${wait}${name}(2));`}`;
  }

  function classDeclaration(s) {
    const base = fresh('Base'), derived = fresh('Derived'), member = () => inFunction(s, { strict: true }), method = member(), n = declare(method, 'number');
    const text = `class ${base} {\n#n = ${expression(member(), 'number')};\nstatic made = 0;\nconstructor(n) { this.#n += n; ${base}.made++ }\nget total() { return this.#n }\nset total(n) { this.#n = n }\n` +
      `step(${n}) ${functionBody(method)}\n}\nclass ${derived} extends ${base} {\nfield = ${pick(['super.step(1)', 'this.total', 'super.total', expression(member(), 'number')])};\narrow = () => this.#own();\n` +
      `${pick(['', 'constructor(...all) { super(...all); log(new.target.made) }'])}\n#own() { return super.total + 1 }\n${pick(['', 'step(n) { return super.step?.(n) + this.#own() }'])}\n}`;
    const made = `new ${derived}(${expression(s, 'number')})`;
    return `${text}\nconst ${declare(s, 'instance')} = ${made};\nlog(${s.vars.at(-1).name}.step(1));`;
  }

  function statement(s) {
    const e = type => expression(s, type), counter = variable(s, 'number', true), task = variable(s, 'task'), generator = variable(s, 'generator');
    const binding = (value, target) => `${target()} = ${value};`;
    const sometimes = jump => `if (${e('boolean')}) ${jump};`;
    const simple = [
      () => `log(${e('any')});`,
      () => `log(${e(pick(['number', 'string', 'list', 'object']))});`,
      () => `${e('any')};`,
      () => binding(e('number'), () => `${pick(['let', 'let', 'var'])} ${declare(s, 'number', true)}`),
      (type = pick(['string', 'list', 'object'])) => binding(e(type), () => `const ${declare(s, type)}`),
      () => binding(e('iterable'), (fallback = e('number')) => `const [${declare(s, 'number')} = 0, ${declare(s, 'number')} = ${fallback}]`),
      () => binding(e('object'), (fallback = e('any')) => `const { a: ${declare(s, 'any')} = ${fallback}, c: { length: ${declare(s, 'number')} } = "abc", ...${declare(s, 'object')} }`),
      () => counter && `[${counter} = 5, row.last] = ${e('list')};`,
      () => counter && `({ a: ${counter} = 2 } = { a: ${e('number')} });`,
      () => `row.${pick(['last', 'owner.id'])} ${pick(['=', '+=', '??=', '||='])} ${e('number')};`,
      () => counter && `${counter} = ${e(pick(['number', 'boolean']))} + ${pick(['""', '1'])};\n${counter}++;\nlog(new Map([[1, 'a'], [2, 'b'], [3, 'c']]).get(${counter}));`,
      () => `((row.groups ??= {})[${e('string')}] ||= []).push(${e('any')});\nlog(row.groups);`,
      () => `row.counts = { ...row.counts, n: ${e('number')} };\nlog(row.counts[${e('boolean')} ? 'n' : 'm']${pick(['++', '--', ` += ${e('number')}`, ` ??= ${e('any')}`])});`,
      () => `later.push(() => ${expression(inFunction(s), 'number', 1)});`,
      () => s.breaks && sometimes('break'),
      () => s.loop && sometimes('continue'),
      () => s.labels.length > 0 && sometimes(`${pick(['break', 'continue'])} ${pick(s.labels)}`),
      () => s.breaks && chance(30) && (s.loop ? pick(['break;', 'continue;']) : 'break;'),
      () => s.depth < 3 && chance(50) && sometimes(`return ${e('number')}`),
      () => s.depth < 3 && chance(50) && sometimes(pick([`fail('${fresh('e')}')`, `throw ${e('number')}`, 'row.none.id'])),
      () => s.generator && pick([`yield ${e('number')};`, `yield* ${e('iterable')};`]),
      () => generator && `{ const it = ${generator}(1); log([it.next(), it.${pick(['next', 'return', 'throw'])}(2), it.next()]); }`,
      () => s.async && task && `log((await Promise.${pick(['all', 'allSettled'])}(${e('list')}.map(n => ${task}(n).catch(show)))).length);`,
    ];
    const compound = [loop, loop, tryStatement, tryStatement, switchStatement, functionDeclaration, functionDeclaration, () => chance(40) && classDeclaration(s),
      () => `if (${e('boolean')}) ${block(s)}${chance(50) ? ` else ${block(s)}` : ''}`,
      (_, name = fresh('hoisted')) => !s.strict && chance(20) && `if (${e('boolean')}) { function ${name}() { return 1 } }\nlog(typeof ${name});`];
    return (s.depth > 0 && chance(25 + 15 * s.depth) ? pick(compound)(s) : pick(simple)()) || statement(s);
  }

  const main = { vars: [], depth: 3, async: true, labels: [] };
  return `${prelude}const later = [];\nasync function main() {\n${statements(main, 5)}\n${repeat(3, 3, () => `log(${expression(main, 'any', 4)});`).join('\n')}\n}\n` +
    'log(await main().catch(log));\nfor (const f of later.slice(0, 20)) try { log(f()) } catch (error) { log(error) }\nreturn out;';
}

const AsyncFunction = (async () => {}).constructor;
const [first, count] = process.argv.slice(2).map(Number), programs = [];
for (let seed = first; seed < first + count; seed++) {
  const code = generate(seed);
  programs.push({ seed, code, want: await AsyncFunction(code)() });
}
process.stdout.write(JSON.stringify(programs));
