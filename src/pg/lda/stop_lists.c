/*
 * The languages that are recognized, and their stop words.
 *
 * PostgreSQL's lists are made for search, where a word too many costs little. In a topic it takes
 * the place of a word that says something. So these add the auxiliaries, prepositions, and the
 * verbs and adverbs that go with any subject. A model stores its lists, so they may change.
 *
 * Chinese and Japanese are read as overlapping pairs of characters. In their lists, "*" stands for
 * any other character, since a pair with a particle in it is seldom a word.
 */
#include "postgres.h"

#include "pg/lda/stop_lists.h"

static const char english[] =
    "would could might must may shall ought cannot upon unto onto within without among amongst "
    "amid toward towards across along around behind beside besides beyond despite except like "
    "near per since throughout till unless unlike via whether although though however moreover "
    "furthermore nevertheless nonetheless therefore thus hence otherwise instead meanwhile yet "
    "also either neither else even ever never always often sometimes already still almost enough "
    "quite rather really much many several various every another others anyone anything anybody "
    "anywhere everyone everything everybody everywhere someone something somebody somewhere "
    "somehow somewhat nobody none nothing nowhere whatever whenever wherever whichever whoever "
    "whose whereas whereby wherein whereof whilst hereby herein hereafter heretofore hitherto "
    "thereby therein thereof thereto thereon thereafter therefrom us oneself thou thee thy ye "
    "hath ones last next less least well far away back ago soon today together perhaps maybe "
    "indeed especially probably actually simply merely nearly mostly usually able according "
    "regarding concerning including get gets got getting gotten go goes going gone went come "
    "comes came coming make makes made making take takes took taken taking give gives gave given "
    "put let say says said saying tell told know knew known think thought see seen seem seems "
    "seemed want wants wanted become becomes became done use used uses using thing things way "
    "lot yes yeah ok okay oh please thank thanks hi dear regards mr mrs ms etc e.g. i.e. a.m. "
    "p.m. vs ll ve re th dont didnt doesnt cant isnt im ive ";

static const char german[] =
    "dass sodass wurde wurden worden sei seien wäre wären gebe gibt gab geben hätte hätten hast "
    "gehabt kannst konnte konnten könne könnten müssen müsse mussten müsste müssten sollen solle "
    "sollten sollt darf dürfen dürfe durfte dürfte dürften mag möchte möchten wolle wollten "
    "lässt lassen ließ macht gemacht geht gehen ging kommt kommen kam steht stehen liegt bleibt "
    "sagt sagte sagen gesagt heißt hieß mehr weniger wenig wenige viele vielen vieles mehrere "
    "mehreren beide beiden seit rund etwa bereits sowie sowohl laut beim ans aufs fürs ums zwei "
    "drei vier fünf sechs sieben acht neun zehn elf zwölf erst erste ersten erster erstes zweite "
    "zweiten dritte dritten letzte letzten nächste nächsten neue neuen neuer neues neu weitere "
    "weiteren weiterer weiteres weiterhin eigene eigenen vergangenen schon immer nie niemals oft "
    "heute gestern damals derzeit bisher bislang zuvor zuletzt zunächst später bald eben gerade "
    "ganz gar kaum fast knapp eher wohl vielleicht eigentlich natürlich wirklich einfach "
    "besonders insbesondere insgesamt jedoch allerdings dennoch trotz trotzdem obwohl zudem "
    "außerdem ebenfalls ebenso deshalb daher darum deswegen somit demnach jedenfalls nämlich "
    "zumindest mindestens sogar je ja nein mal gut dabei dafür dagegen danach daran darauf "
    "daraus darin darüber darunter davon davor dadurch hierbei hierfür wer wen wem wessen warum "
    "wann wobei wodurch womit worauf weshalb deren denen jemand niemand ab außer außerhalb "
    "innerhalb gegenüber hinaus her neben wegen aufgrund statt anstatt per pro bzw usw etc ca "
    "z.b. d.h. u.a. bevor nachdem sobald solange falls weder entweder zurück zusammen weit lange "
    "gleich genau teilweise jeweils beispielsweise inzwischen mittlerweile schließlich "
    "tatsächlich letztlich ansonsten immerhin los all unsere unserer unserem unseren unseres "
    "hingegen überhaupt gekommen gegeben geworden zufolge offenbar meist meiste meisten tun tut "
    "getan durchaus ohnehin sicherlich dazwischen danke bitte drin erneut erstmals lediglich "
    "einst gleichzeitig ziemlich völlig überall irgendwie halt eh hinzu heraus voraus vorbei "
    "wiederum bringen bringt gebracht liegen stehe gehe komme muß mußte heisst liess ausser ausserdem schliesslich ";

static const char french[] =
    "les ils elles cet cette ceci cela ça celui celle ceux celles leurs dont où quel quelle "
    "quels quelles quoi lequel laquelle lesquels lesquelles si sans sous chez entre vers dès "
    "depuis avant après pendant selon contre parmi comme car donc or ni puis alors ainsi aussi "
    "encore déjà toujours jamais très trop plus moins peu beaucoup bien tout tous toute toutes "
    "autre autres mêmes chaque plusieurs quelque quelques certains certaines aucun aucune tel "
    "telle tels telles être avoir faire fait font peut peuvent pouvez pouvoir pourrait doit "
    "doivent devez faut va vont dit ici là non oui quand lorsque lors parce puisque cependant "
    "toutefois pourtant également notamment seulement afin deux trois jusque ";

static const char spanish[] =
    "ser haber hacer hace hizo puede pueden podría debe deben va van dijo dice según tras hacia "
    "mediante aunque sino pues mientras además así aún aquí allí ahora hoy siempre nunca solo "
    "sólo tan cada cualquier varios varias toda todas mismo misma mismos mismas menos bien luego "
    "entonces después dos tres vez veces sido siendo cuál cómo dónde cuándo aquel aquella "
    "aquellos si usted ustedes cuanto cuánto quién cuales aun tampoco casi quizá quizás alguien "
    "alguna algún ningún ninguna ninguno nadie pueda puedo poder hacen hecho cuyo cuya ";

static const char italian[] =
    "essere avere fare fatto stato stata stati state può possono deve devono ogni altro altra "
    "altri altre tutta tutte molto molti molte poco meno già ancora sempre mai ora poi dopo "
    "prima così però quindi mentre quando senza verso oltre fra presso secondo solo proprio "
    "stesso stessa qualche alcuni alcune quali cosa ciò qui là due tre viene vengono ";

static const char portuguese[] =
    "é ser ter fazer faz pode podem deve devem vai disse sido sendo sobre após desde contra "
    "durante onde porque pois porém então assim ainda apenas sempre nunca agora aqui cada todo "
    "toda todos todas outro outra outros outras muitos muitas mesma menos bem além desta deste "
    "dessa desse nesta neste nessa nesse uns umas dois duas três vez ";

static const char dutch[] =
    "we jij jullie hen welke elke alle beide enkele weinig wel pas even erg heel echt alleen "
    "steeds weer vaak nooit zoals zodat terwijl hoewel echter volgens tijdens sinds tussen "
    "binnen via waarom waarin waarbij daarom daarna zullen zouden moeten mogen mag gaan gaat "
    "komt komen maken hadden werden twee drie ";

static const char russian[] =
    "это этих этим эта которые который которая которое которых которой котором также ещё её всё "
    "своих своей свои свой своего является очень однако поэтому кроме среди около будут могут "
    "должен должны ";

static const char swedish[] =
    "också även bara mer mest andra ska skall kommer får finns enligt genom samt både eftersom "
    "två kanske redan ännu alltid aldrig ofta därför medan innan varje flera många bör fick kunna "
    "måste ju nog ";

static const char danish[] =
    "kan må bare mere mest andre kun så hvordan fordi mellem samt både ifølge får kommer aldrig "
    "altid ofte allerede endnu måske derfor mens før uden gennem hver flere nogen ingen hvem "
    "hvorfor hvilken kunne bør fik ";

static const char norwegian[] =
    "må mer mest andre får kommer ifølge gjennom samt blant fikk sier aldri alltid ofte allerede "
    "ennå kanskje derfor hver flere mye bør måtte blitt ";

static const char finnish[] =
    "myös vain jo vielä sitten hyvin kuitenkin kaikki voi voidaan eli jälkeen aikana aina koskaan "
    "usein ehkä siis sekä jotta vaikka kuten ennen ilman kautta mukaan välillä jokainen moni muut "
    "paljon enemmän pitää täytyy täällä siellä ";

static const char turkish[] =
    "bir olarak olan oldu olduğu kadar sonra önce göre var yok değil ancak ben sen onun bunu "
    "onlar bana sana ona beni seni onu benim senin bizim bunun buna bunlar kendi bütün tüm bazı "
    "başka böyle şöyle öyle artık hala zaten sadece yalnız bile fakat rağmen karşı üzere arasında "
    "olur olmak olduğunu ";

static const char polish[] =
    "się na nie do to że jest jak co ale po od za przez dla czy tak tylko już jego jej ich go mu "
    "je są był była było były być będzie może można oraz lub albo ani także również jednak więc "
    "bo gdy kiedy gdzie jeśli aby żeby który która które którego której których którym ten ta te "
    "tego tej tych tym przy pod nad przed bez między ze we ja ty on ona ono my wy oni mnie mi "
    "jeszcze bardzo tu tam ma mają sobie siebie sobą kto kogo komu kim czego czym cię ciebie ci "
    "tobie tobą mną nas nam nami was wam wami jemu niego nim nią ją niej nich im nimi one mój "
    "moja moje twój twoja twoje nasz nasza nasze swój swoje swoją swojej swego swoich tę tą temu "
    "taki taka takie jaki jaka jakie jako którzy którą nic nikt nigdy ktoś coś każdy wszystko "
    "wszyscy wszystkie wszystkich sam sama wiele więcej bardziej zawsze teraz potem wtedy nawet "
    "też czyli lecz iż niż by gdyby jeżeli ponieważ dlatego dlaczego niech no właśnie jestem "
    "jesteś jesteśmy byli będą mam masz mamy mieć miał mogą mogę musi trzeba według podczas sie juz tez cos moze byc chyba ";

static const char czech[] =
    "se na je že to do ve ze za od po pro při před pod nad bez mezi ale nebo ani jak jako když "
    "aby protože pokud než tak také jen již už ještě není jsou jsem jsme byl byla bylo byly být "
    "bude by má mají může který která které kteří kterou ten ta tento tato toto této tím jeho "
    "její jejich své si co kde podle však já ty on ona ono my vy oni ony mě mne mi mně mnou tě "
    "tebe ti tobě tebou ho jej mu jemu něj něho němu něm ním ji jí ní nás nám námi vás vám vámi "
    "jich jim jimi nich nim nimi sebe sobě sebou můj moje mé tvůj tvoje náš naše váš vaše svůj "
    "svou svoje svého svým svých svém toho tomu tom tu té těch těm tohoto tomto tuto tyto těchto "
    "kdo koho komu čem čím čeho což jenž kterého kterém kterým kterých jaký jaká jaké kdy kam "
    "proč nikdo nic nikdy někdo něco někdy některé každý každá každé všechno vše všichni všechny "
    "všech sám sama samo mnoho moc více víc méně velmi příliš až ať či jestli jestliže kdyby zda "
    "neboť proto tedy totiž přece sice jenom pouze taky ne ano tam tady zde teď nyní pak potom "
    "vždy vždycky stále často asi jsi jste nejsou nebyl byli budou budu bych bys bychom byste mít "
    "mám máš máme máte nemá měl měla měli mohou mohl musí lze ke ku přes proti kolem během li ";

static const char romanian[] =
    "și şi în de la cu pe din pentru că să nu se este sunt era fost fi are au am un unei unui al "
    "ale ai lui lor care ce cel cea cei cele acest această aceste acesta mai dar sau iar ca când "
    "dacă după prin până între fără despre foarte doar va vor poate el ea ei noi eu tu voi ele mă "
    "te îl îi le ne vă își îşi meu mea tău său sa sale nostru cine unde cum acum aici acolo "
    "atunci încă deja tot toate toți toţi fiecare nimic nimeni ceva acestui acestei aceasta asta "
    "acel acea alt alte unor celor fie eram erau avea avut ar aș pot trebuie nici deci însă "
    "totuși decât către spre sub peste asupra chiar mult ";

static const char indonesian[] =
    "yang dan di ke dari untuk dengan pada dalam ini itu adalah tidak akan atau juga oleh sebagai "
    "karena jika tetapi namun sudah telah bisa dapat harus ada saya anda kami kita mereka ia dia "
    "tersebut lebih hanya saat setelah secara seperti bahwa para sebuah semua aku kamu engkau apa "
    "siapa mana kapan mengapa bagaimana sini sana begitu sangat masih sedang belum pernah bukan "
    "jangan pun lagi saja kalau bila agar supaya maka sehingga serta hingga sampai sejak sebelum "
    "ketika antara tentang terhadap kepada bagi atas setiap beberapa banyak suatu seorang lain "
    "sendiri yaitu yakni merupakan menjadi ";

/* Its particles are endings, so each word is here with those that it usually has. */
static const char korean[] =
    "이 그 저 것 수 등 및 또 또는 또한 그리고 그러나 하지만 그런데 그래서 따라서 그러면 한편 즉 "
    "혹은 나는 내가 나의 나를 내 저는 제가 너는 우리 우리는 우리가 우리의 그는 그가 그의 그를 "
    "그녀는 그녀의 그들은 그들의 그들이 자신의 자신이 자신을 이는 이를 이에 이것은 그것은 "
    "그것을 여기 여기서 거기 이런 그런 이러한 그러한 어떤 이번 모든 여러 다른 같은 각 몇 한 두 "
    "약 것이 것은 것을 것도 것으로 것이다 것입니다 것이라고 게 거 데 때 때문 때문에 때문이다 "
    "경우 정도 동안 가운데 중 후 전 뒤 이후 등을 등이 등의 등에 등은 있다 있는 있고 있어 있어서 "
    "있으며 있을 있다고 있다는 있었다 있는데 있지만 있도록 있습니다 있어요 없다 없는 없이 없어 "
    "없었다 하다 한다 하는 하고 하여 하며 하면 하게 하기 하지 할 해 해야 했다 했던 하였다 "
    "한다고 합니다 했습니다 된다 되는 되고 되어 된 될 됐다 되었다 됩니다 이다 아니라 아닌 "
    "아니다 않다 않고 않은 않는 않는다 않았다 못한 안 못 대한 대해 대하여 위한 위해 위하여 통해 "
    "의해 의한 관한 따라 따른 따르면 인해 비해 함께 같이 같다 더 잘 좀 다 다시 모두 매우 아주 "
    "너무 정말 가장 많이 많은 특히 바로 역시 물론 이미 아직 어떻게 왜 말했다 밝혔다 ";

static const char greek[] =
    "και το να του της την τη τον των τα οι τους τις σε στο στη στην στον στα στις στους με για "
    "από που δεν θα είναι ήταν έχει έχουν ότι ως αλλά αν όπως όταν μετά κατά προς ένα μια ένας "
    "αυτό αυτή αυτά μας σας μου πιο πολύ εγώ εσύ εμείς εσείς αυτός αυτοί αυτές αυτού αυτής αυτών "
    "αυτόν αυτήν σου μία μιας ενός έναν οποίος οποία οποίο οποίοι οποίες τι ποιος πώς πως πού "
    "γιατί μη μην ούτε όμως ενώ επειδή αφού ώστε όσο χωρίς μέχρι πριν μεταξύ μέσα εδώ εκεί τώρα "
    "τότε πάντα ποτέ ακόμα ακόμη ήδη μόνο επίσης έτσι κάθε κάτι όλα όλοι όλες είμαι είχε έχω "
    "μπορεί πρέπει ";

static const char arabic[] =
    "في من على إلى عن أن إن أو لا ما لم لن قد مع هذا هذه ذلك تلك التي الذي الذين هو هي هم كان "
    "كانت يكون كل بعد قبل بين حتى إذا ثم كما عند غير أي وقد وفي ومن به بها له لها فيه أنا نحن أنت "
    "هما هن هؤلاء هنا هناك ماذا متى أين كيف لماذا هل ليس ليست لكن بل أم إلا إنه أنه أنها لأن لو "
    "حيث حين منذ خلال حول دون ضد نحو لدى فوق تحت بعض جميع أيضا فقط جدا سوف لقد تم يتم تكون يمكن "
    "عليه عليها فيها منه منها إليه لهم وهو وهي ولا وما وكان وأن ";

static const char chinese[] =
    "的 的* *的 了 了* *了 是 是* *是 在 在* *在 和 和* *和 我 我* *我 你 你* *你 他 他* *他 她 "
    "她* *她 它 它* *它 们 们* *们 們 們* *們 这 这* *这 這 這* *這 那 那* *那 也 也* *也 就 就* "
    "*就 都 都* *都 与 与* *与 與 與* *與 及 及* *及 或 或* *或 而 而* *而 但 但* *但 被 被* *被 "
    "把 把* *把 吗 吗* *吗 嗎 嗎* *嗎 呢 呢* *呢 吧 吧* *吧 很 很* *很 之 之* *之 其 其* *其 该 "
    "该* *该 該 該* *該 些 些* *些 个 个* *个 個 個* *個 可以 可能 能够 能夠 没有 沒有 因为 因為 "
    "所以 因此 如果 虽然 雖然 已经 已經 什么 什麼 怎么 怎麼 如何 自己 一种 一種 一样 一樣 一直 "
    "一起 对于 對於 关于 關於 由于 由於 通过 通過 进行 進行 作为 作為 为什 為什 不能 不会 不會 "
    "不过 不過 还有 還有 有一 非常 然后 然後 并且 並且 以后 以後 时候 時候 例如 比如 所有 任何 "
    "需要 表示 认为 認為 同时 同時 目前 为 为* 從 从 对 對 有 不 中 上 下 到 等 第 ";

static const char japanese[] =
    "ぁ ぁ* あ あ* ぃ ぃ* い い* ぅ ぅ* う う* ぇ ぇ* え え* ぉ ぉ* お お* か か* が が* き き* "
    "ぎ ぎ* く く* ぐ ぐ* け け* げ げ* こ こ* ご ご* さ さ* ざ ざ* し し* じ じ* す す* ず ず* "
    "せ せ* ぜ ぜ* そ そ* ぞ ぞ* た た* だ だ* ち ち* ぢ ぢ* っ っ* つ つ* づ づ* て て* で で* "
    "と と* ど ど* な な* に に* ぬ ぬ* ね ね* の の* は は* ば ば* ぱ ぱ* ひ ひ* び び* ぴ ぴ* "
    "ふ ふ* ぶ ぶ* ぷ ぷ* へ へ* べ べ* ぺ ぺ* ほ ほ* ぼ ぼ* ぽ ぽ* ま ま* み み* む む* め め* "
    "も も* ゃ ゃ* や や* ゅ ゅ* ゆ ゆ* ょ ょ* よ よ* ら ら* り り* る る* れ れ* ろ ろ* ゎ ゎ* "
    "わ わ* ゐ ゐ* ゑ ゑ* を を* ん ん* ゔ ゔ* ゕ ゕ* ゖ ゖ* 場合 必要 次の 他の 多く 的な 的に "
    "例え 下さ 思い 思う 言う 行う 対し 関す 関し 私は 私の ";

const OwnStopList stop_lists[] = {
    {"english", english, .has_file = true, .folds_accents = true},
    {"german", german, .has_file = true},
    {"french", french, .has_file = true},
    {"spanish", spanish, .has_file = true},
    {"italian", italian, .has_file = true},
    {"portuguese", portuguese, .has_file = true},
    {"dutch", dutch, .has_file = true},
    {"russian", russian, .has_file = true, .folds_accents = true},
    {"swedish", swedish, .has_file = true},
    {"danish", danish, .has_file = true},
    {"norwegian", norwegian, .has_file = true},
    {"finnish", finnish, .has_file = true},
    {"hungarian", "", .has_file = true},
    {"turkish", turkish, .has_file = true},
    {"nepali", "", .has_file = true},
    {"polish", polish, .has_file = false},
    {"czech", czech, .has_file = false},
    {"romanian", romanian, .has_file = false},
    {"indonesian", indonesian, .has_file = false, .folds_accents = true},
    {"greek", greek, .has_file = false},
    {"arabic", arabic, .has_file = false, .folds_accents = true},
    {"chinese", chinese, .has_file = false, .folds_accents = true},
    {"japanese", japanese, .has_file = false, .folds_accents = true},
    {"korean", korean, .has_file = false, .folds_accents = true},
};

const int stop_list_count = lengthof(stop_lists);

const char false_friends[] =
    "war die man hat bin den ton son pour car plus sin con era van door met men hem dog mine sit "
    "hay tan sea fare par pro ad non ha ho font tout dove ante fast mag gut hast bald pod ten "
    "ale bare elf sale lain mana pot tom jim sam kim nic ben dan state not but or 目的 了解 存在 在线 在線 和平 共和 和谐 和諧 首都 "
    "都市 成都 京都 就业 就業 成就 参与 參與 普及 埃及 及格 被告 被动 被動 植被 酒吧 网吧 網吧 "
    "吉他 自我 个人 個人 个体 個體 个性 個性 把握 ";

const char borrowed_stop_words[] = "the of ";
