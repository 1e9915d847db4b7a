package evidence

import (
	"regexp"
	"strings"
)

// This file holds the words that the check reads. Those of languages other than
// English are fewer, so there the check relies on an answer's layout instead.

// anyOf is a pattern for the words of a list, in any case. Underscores stand for spaces.
func anyOf(list string) string {
	return `(?i:\b(?:` + strings.ReplaceAll(strings.Join(strings.Fields(list), "|"), "_", " ") + `)\b)`
}

// What kind of sentence it is.
var (
	notEnglish = regexp.MustCompile(`[\p{Hangul}\p{Han}\p{Hiragana}\p{Katakana}\p{Cyrillic}\p{Arabic}\p{Thai}\p{Devanagari}]` +
		`|(?:^| )(?i:der|die|das|und|von|auf|nicht|le|les|la|des|est|el|los|del|que|de|em|não|il|di|che|het|een|się|bir) `)

	adviceHeading = regexp.MustCompile(anyOf(`next recommend\w* suggest\w* actions? mitigat\w* remediat\w* remedy fix(?:es)? to_do follow-?ups?
		to_confirm prevent\w* workaround options (?:short|long)(?:er)?[-_]term would_settle nächste\w* empf\w+ maßnahme\w* prochaines? suivantes? recomm?[ae]nda\w+ siguientes? próximos?`) +
		`|다음|권장|권고|조치|제안|次の|次に|推奨|対応|対策|下一步|建议|建議|(?i:следующ|рекоменд)`)
	// order finds a clause that opens with a verb in the imperative. What follows tells "Restart it" from "Restart count".
	order = regexp.MustCompile(`(?:^|[,;:—–] ?| so | then | and | but )[\s*_]*(?i:(?:then|first|also|meanwhile|now|just|please|otherwise|temporarily),? )?` +
		anyOf(`add adjust alert ask avoid block bump cap capture check compare configure confirm consider cordon cut decrease delete disable double drain enable
		evict expect fix give hold increase inspect investigate keep kill let look lower make monitor move open page pause pin profile put query raise rate-limit
		read re-?check redeploy reduce remove replace re-?run reschedule restart restore retry revert review roll rollback run scale see set shift start stop take
		tell throttle try tune turn update upgrade use verify wait watch widen`) +
		`\**(?: ` + anyOf(`the an? its their your it them that this these those whether if why what who how to up down out off back at for on into with again any all some each both me sure \w+ing`) +
		`| [\x60\d*~]|(?: \S+){1,3} ` + anyOf(`to back for by until with on and`) + `)`)
	// anyOrder finds the same with any verb: its first word must not be a functionWord.
	anyOrder     = regexp.MustCompile(`(?:^|[,;:—–] | so | then | and | but )[\s*_]*([A-Za-z][a-z-]+)\** (?:the|an?|its|your|it|them|this|these)\b`)
	functionWord = regexp.MustCompile(`(?:ed|[^s]s|ing|ly)$|^` + anyOf(`about above across after against all almost although among and around are at before below between both but by
		for from given half in inside into just like near not now of on once only outside over per roughly since so than that then though through throughout to twice under
		unlike until up versus via were when where whether which while with within without yet had have hit took left made saw sent spent kept lost ran got gave held broke found`))
	// supposition opens a part of a sentence that is about what might be done or come about.
	supposition = regexp.MustCompile(anyOf(`would should if unless whether recommend\w* suggest consider worth (?:you|we)_(?:could|can|may|might|need) (?:I|you|we)['’]d
		will next_step (?:typical|usual|common)ly_(?:means?|\w+_by)`))
	// conjecture does the same in a sentence that cites nothing: a guess, or what is so in general.
	conjecture = regexp.MustCompile(anyOf(`guess may might could perhaps possibl[ey] hypothesis something_like e\.g defaults? typical(?:ly)? generally as_a_rule`))
	// reason opens a part of a proposal that is a finding again.
	reason = regexp.MustCompile(anyOf(`because which_(?:is|are|was|were|ha[sd]|\w+ed) (?:since|as)_(?:it|they|\w+_(?:is|was|has)) currently`) + `|[;:,] ` + anyOf(`(?:it|they)_(?:is|are|was|were|ha[sd]|\w+ed)`))
	// doubt opens a part of a sentence that denies or guesses, and so may name what no evidence has.
	doubt = regexp.MustCompile(anyOf(`no not never none neither nor nothing nowhere cannot without unchecked instead_of rather_than whether if
		may might could perhaps possibl[ey] guess such_as i\.e aka nicht kein\w* pas aucune? sin não sem`) + `|n['’]t\b|않|아니|아닙|없|못|ない|なかっ|ません|いいえ|なく|未|没有|不|(?i:\s?не )`)
	// reporting marks a sentence whose short quotations are a program's words, not the writer's.
	reporting = regexp.MustCompile(`(?i)log|err|messag|mensa|meld|fehl|fail|warn|panic|exception|return|report|say|said|reads|reason|status|event|로그|오류|에러|메시지|기록|ログ|エラー|記録|失敗|日志|错误|ошибк`)
	rollback  = regexp.MustCompile(`(?i)roll\w*(?: \S+)? ?back|revert|롤백|ロールバック|回滚`)

	// courtesy matches a sentence that is about the conversation, not about the system.
	courtesy = regexp.MustCompile(`(?i)^\W*(?:you(?:'re|’re| are) (?:very |most )?welcome|(?:I(?:'m|’m| am) )?(?:glad|happy) (?:to|I|it|that)\b|my pleasure|no (?:problem|worries)[.!]|any ?time\b|thank|h(?:i|ello)\b|good (?:luck|morning|afternoon|evening|night)|(?:ok(?:ay)?|sure|understood|got it|of course)\W*$` +
		`|(?:just |please )?(?:let me know|ask|tell me|feel free)|if you (?:need|want|have|would|see)|I can (?:help|look|check|search|query|run)|I(?:'m|’m| am) SRELens)` +
		`|천만에|별말씀|감사합니다|안녕하세요|말씀해 ?주세요|どういたしまして|ありがとう|こんにちは|お知らせください`)
	assent = regexp.MustCompile(`(?i)^[\s*]*(?:yes\b|you(?:'re|’re| are) right|(?:ja|oui|sí|sim|да|네|예|はい|是的)[,、.，*])`)
	// asker marks a sentence that gives a figure as the asker's, or as something to measure against.
	asker = regexp.MustCompile(anyOf(`you your slo sla target objective threshold budget limit goal ziel\w* objectif seuil objetivo umbral`) + `|말씀|목표|기준|目標|閾値|目标|阈值`)
)

// What stands just before and after a figure.
var (
	hedgeBefore = before(`[~≈약約约]|거의|대략|およそ|ほぼ|около|примерно|почти|près de|fast|` + anyOf(`about around roughly approx\w*\.? near nearly almost some close_to circa ca\.? etwa rund knapp gut
		environ autour_de presque unos unas casi cerca_de alrededor_de aproximadamente quase`))
	hedgeAfter  = after(`가까이|정도|가량|안팎|수준|近く|程度|前後|ほど|左右|or so|ish`)
	aboveBefore = before(`[>≥]|über|más de|mais de|более|超过|` + anyOf(`over above past beyond at_least (?:more|higher|longer|greater|slower)_than exceed\w* pass\w* cross\w* topp\w* mehr_als plus_de`))
	aboveAfter  = after(`\+|이상|초과|넘|以上|超|or more|and up`)
	belowBefore = before(`[<≤]|менее|不到|低于|` + anyOf(`under below within at_most sub short_of (?:less|lower|fewer|faster)_than unter weniger_als moins_de sous menos_de debajo_del? abaixo_de`))
	belowAfter  = after(`이하|미만|이내|以下|以内|未満|下回|or less`)

	// levelBefore and verbBefore mark a figure as a measurement, unless changeAfter makes it a difference.
	levelBefore = before(`→|->|` + anyOf(`from (?:\w+ed|up|down|rose|fell|went|grew|\w*\d\S*(?:_\S+)?)_to (?:peak\w*|now)_at reached hit averag\w+ von auf`) + rough)
	verbBefore  = before(anyOf(`at is was are were now took takes logged fails failed waited`) + rough)
	changeAfter = regexp.MustCompile(`^[* ]*(?:[\w/]+[* ]+){0,3}` + anyOf(`more fewer less longer shorter slower faster higher lower above below over under short off up down
		increase rise jump drop decrease extra additional added growth difference gap apart headroom left remain\w* succe\w+ outside`))
	periodBefore = before(`지난|최근|過去|直近|过去|` + anyOf(`last past previous letzten últim[oa]s`))
	factorBefore = before(`[×x]|` + anyOf(`factor_of faktor facteur factor_de`))
	factorAfter  = after(anyOf(`the its their as more normal higher lower slower faster longer larger`))
	rateBefore   = regexp.MustCompile(`(초당|毎秒|每秒|분당|毎分|每分钟) ?(?:약|約|约)? ?$`)
	// things are what an answer can count for itself in the evidence.
	thingsBefore = before(anyOf(`all both other remaining top first`))
	thingsAfter  = regexp.MustCompile(`^\**(?: of(?: the| its)?(?: \d+)?)? (?:[\w\x60-]+ ){0,2}(?i:servi[cç]|dienst|pod|node|zon|op[eé]ra|endpoint|route|caller|replica|instanc|signal|source|finding|quer|piece|pattern|suspect|other|version|kind|type|fault|problem|issue|incident|thing|hop)` +
		`|^ ?(?:개의? ?(?:서비스|파드|노드|Pod)|곳|가지|つ|个(?:服务|节点|Pod))`)
	plural = regexp.MustCompile(`^(?: [a-z-]+)?? [a-z]{2,}[^sua]s\b`)
	// linking words follow a number without saying what it counts.
	linking = regexp.MustCompile(anyOf(`to and or vs versus against before during after at in on for from with while but now`))
	// comparison marks a sentence in which any figure may be a difference.
	comparison = regexp.MustCompile(anyOf(`more fewer less than longer shorter slower faster higher lower increase decrease rise jump drop extra additional
		growth difference gap swing delta change spread net excess surplus saving cost contribut\w+ added lost gained`))
	// remainder marks a sentence that tells what is left of a whole.
	remainder = regexp.MustCompile(`(?i)succe|availab|\b(?:others?|remain\w*|rest|left|headroom|budget|free|fine|through|unaffected|healthy|normally|served|ok)\b|erfolg|übrig|réussi|éxito|exitos|restant|성공|나머지|여유|成功|残り|其余`)
	oddsUse   = regexp.MustCompile(`(?i)\b(?:1|one|ein\w*|une?|un[oa]|uma?|jede\w?)\b`)
	// untilNow marks a sentence that may measure time up to the present.
	untilNow      = regexp.MustCompile(anyOf(`ago since now still ongoing so_far past last been`))
	percentileUse = regexp.MustCompile(`(?i)% of |(?:slow|fast|worst|top)\w* \d+%|1 in \d`)
)

const rough = `(?: (?:about|around|roughly|nearly|only|just))?`

func before(words string) *regexp.Regexp {
	return regexp.MustCompile(`(?:` + words + `)[ *~-]*(?:the |your |an? )?\**$`)
}

func after(words string) *regexp.Regexp {
	return regexp.MustCompile(`^\**[^\s\w]{0,2}? ?(?:` + words + `)`)
}

// ordinaryWords stand where a name could, and need no evidence.
var ordinaryWords = strings.Fields(`same other only whole entire first second last next main root top worst slowest busiest upstream downstream
	calling failing affected suspect suspected faulty guilty culprit dependent backend backing external internal remote shared
	cause storage unknown unclear uncertain elsewhere traffic load memory latency capacity saturation
	opentelemetry pagerduty github gitlab javascript typescript clickhouse ok error warn info debug nil null true false
	cause_found cause_unclear no_anomaly insufficient_data
	restart_loop bad_release connection_pool traffic_surge wrong_address next_step to_tell_apart`)

// ordinaryPrefix starts compounds that look like names, such as per-service and top-3.
var ordinaryPrefix = regexp.MustCompile(`^(?:per|cross|single|multi|inter|intra|in|of|out|to|by|non|sub|pre|post|top|whole|self|one|two|micro|web|http|utf|sha|layer|tier|mid|near)-|^(?:micro|web)service|-to-|-by-|-of-`)
