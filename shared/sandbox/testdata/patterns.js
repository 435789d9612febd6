// case: an emoji after other text
// want: [true,["a😀"],false]
return [/a😀/i.test('xA😀'), 'xa😀'.match(/.😀/g), /a😀/i.test('a😁')]
// case: in escapes
// want: ["--",true]
return ['a😀b😁'.replace(/[a-z]\ud83d[\ude00-\ude4f]/gi, '-'), /\\ud83d/.test('\\ud83d')]
// case: in a class, with a quantifier and behind
// want: [3,"😀","b",true]
return ['😀]'.match(/[\]😀]/g).length, '😀😀'.match(/😀+/)[0], 'a😀b'.match(/(?<=a😀)./)[0], /\[😀]/i.test('[😀]')]
// case: with the u flag
// want: "😀😀"
return '😀😀'.match(/😀+/u)[0]
// case: surrogates in a class
// want: [true,true,false,"a--é","-😀-","--b"]
return [/[🚀🐛]/.test('🐛 bug'), /[\uD800-\uDBFF][\uDC00-\uDFFF]/.test('hi 😀'), /[\uD800-\uDBFF][\uDC00-\uDFFF]/.test('\ud83d\ud83d'),
  'a😀é'.replace(/[\ud800-\udfff]/g, '-'), 'a😀é'.replace(/[^😀]+/g, '-'), '😀-b'.replace(/[😀-]{1,2}/g, '-')]
// case: in a pattern that is built
// want: [true,true,true,true,true]
const built = new RegExp('a😀', 'i');
return [built.test('xA😀'), RegExp('[🚀🐛]').test('x🐛'), new RegExp('[\ud800-\udbff][\udc00-\udfff]').test('😀'), built instanceof RegExp, /a/.constructor === RegExp]
