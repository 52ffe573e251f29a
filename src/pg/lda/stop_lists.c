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

static const char ukrainian[] =
    "на не що до за та як це для від або але якщо щоб із зі по при про під над після перед між "
    "через без біля він вона воно вони ми ви ти мене мені тебе тобі його йому її їй їх їм нас "
    "нам вас вам ним нею ними них нього неї цей ця ці цього цієї цих цьому цій цим цю той те ті "
    "того тому тим який яка яке які якого якої яких якому яку свій своя своє свої свого своєї "
    "своїх свою мій моя мої наш наша наші ваш ваша ваше ваші вашого вашої вашому себе собі все "
    "всі всіх усі усіх весь був була було були бути буде будуть може можна можуть можете має "
    "мають немає треба слід коли де тут там так також теж ще вже лише тільки навіть дуже більше "
    "чи би же бо ні ніж хто чому тоді адже проте однак тобто інші інших кожен то один одна якій "
    "яким нашого цією ньому ній навколо щодо можу ";

static const char bulgarian[] =
    "на да се от за не че по са ще си до като това но или ако при към след преди без със във "
    "през под над между около той тя то те ние вие аз ти ми ме му го ги им ни ви нас вас него "
    "нея тях мен теб този тази тези онзи който която което които какво как кой защо кога къде "
    "когато където защото докато съм сме сте бе беше бяха бях бил била било били бъде бъдат би "
    "има няма имат имаше може могат трябва още вече само също така много най повече тук там сега "
    "тогава все всичко всички всеки нещо нищо един една едно някой някои друг други дори обаче "
    "нито ли дали пък свой своя своите негов неговата техните моя нашата себе можем мога толкова "
    "колко няколко макар сред после отново някакъв своето нашите вашите неговите ";

static const char macedonian[] =
    "на да се од за во со не ќе по до како што дека но или ако при кон пред без под над меѓу "
    "околу тој таа тоа тие ние вие јас ти ми ме му го ја ги им ни ви нас вас него неа нив мене "
    "овој оваа ова овие кој која кое кои зошто кога каде бидејќи додека сум си сме сте беше беа "
    "бил била било биле биде би има нема може треба уште веќе само исто така многу повеќе тука "
    "таму сега тогаш сè сите секој нешто ништо еден една едно некој други дури ниту ли дали пак "
    "себе својот своите неговиот ";

static const char serbian[] =
    "је да се на за од су са не по из до као што али или ако при код након пре без под над међу "
    "око због он она оно они оне ми ви ја ти ме му га их им јој нас вас нам вам њега њој њих "
    "овај ова ово ови овог тај та то те тог том који која које коју којима како шта ко зашто "
    "када кад где јер док сам си смо сте био била било били бити би ће ћу није нису има нема "
    "може треба мора још већ само такође тако много више овде тамо сада све сви сваки нешто "
    "ништа један једна једно неки други чак ни ли па себе свој своје своју његов његова ";

/* It also serves Bosnian, and Serbian in Latin letters. */
static const char croatian[] =
    "je da se na za od su sa ne po iz do kao što ali ili ako pri kod nakon prije pre bez pod nad "
    "među između oko zbog prema kroz uz on ona ono oni mi vi ja ti me mu ga ih im joj nas vas "
    "nam vam njega njoj njih njemu ovaj ova ovo ovi ove ovog taj ta to te tog tom tome toga koji "
    "koja koje koju kojem kojima kojih kako šta tko ko zašto kada kad gdje gde jer dok sam si "
    "smo ste bio bila bilo bili bile biti bi bude će ću ćete ćemo neće nije nisu nisam ima nema "
    "može mogu možete možda treba mora još već samo također takođe tako vrlo mnogo više ovdje "
    "tamo sada tada zatim sve svi svaki nešto ništa jedan jedna jedno neki neke drugi čak ni "
    "niti li pa nego sebe svoj svoje svoju njegov njegova vaš vaše vaša vašem naš moj mene tebe "
    "njegovu njegove njihov njihove svom svog svih svakog nekog nekoliko ovom ovu ovoj toj tu "
    "nisi jeste bismo imate poput osim pored preko ";

static const char slovene[] =
    "je in da se na za so ki pa ne po iz od do bi ali kot tudi še že če pri ob pred brez pod nad "
    "med zaradi proti skozi ona oni mi vi jaz ti me mu ga jo jih jim ji nas vas nam vam njega "
    "njej njih njim ta to te tem tega teh tej tisti tisto kateri katera katero katerih kako kaj "
    "kar kdo zakaj ko kdaj kje kjer ker dokler sem si smo ste sta bil bila bilo bili bile biti "
    "bo bom bodo boste bomo ni niso nisem ima imajo imel lahko mora treba samo le tako zelo bolj "
    "več tukaj tam zdaj potem nato vse vsi vsak vseh nekaj nič ničesar eden ena neki drugi celo "
    "niti naj saj ter toda vendar ampak temveč zato sebe svoj svoje svojo njegov njegovo on "
    "njegova njegove njen njena njeno njemu njem njimi svojem svojih svoji sebi seboj mene meni "
    "tebi boš bosta bova nisi noben nobene nobenega nihče nekega nekatere vsem vsega vsako "
    "tistih tiste katere katerem kajti kakor kadar kolikor čeprav čez okoli razen poleg sploh "
    "vedno ";

static const char slovak[] =
    "sa na je že to do za od zo so vo po pri pre pred bez pod nad medzi cez podľa ku ako ale "
    "alebo ak aj ani aby keď kde kto čo prečo lebo pretože či ona ono oni my vy ja ty ma mi mu "
    "ho ich im jej jeho nás vás nám vám nich ňom ten tá tie tento táto toto tieto toho tom tomu "
    "tej ktorý ktorá ktoré ktorí ktorú ktorom ktorých som si sme ste sú bol bola bolo boli byť "
    "by bude budú nie má majú mal mať môže môžu musí treba ešte už len iba tiež tak veľmi viac "
    "tu tam teraz potom však všetko všetky každý niečo nič jeden jedna svoj svoje svoju seba až "
    "než preto teda keby ju nami nimi neho nej tým tých týmto svojich svojho naša naše náš váš "
    "vaše môj moja mohol mali musíme môžeme nech stále nikdy veľa ";

static const char lithuanian[] =
    "ir kad yra su iš ne tai bet ar arba jei jeigu kaip kai nes nors per po prie apie iki nuo "
    "dėl už be ant tarp pagal prieš jis ji jie jos mes jūs aš tu mane man jam jai jį ją juos jų "
    "jo jiems mums mūsų jūsų mano savo save šis ši šie šio šios šį šią tas ta tie to tą tuo "
    "kuris kuri kurie kurios kurį kurių kas ką kur kada kodėl buvo bus būti būtų esu nėra nebuvo "
    "turi gali galima galite reikia dar jau tik taip pat labai daugiau čia ten dabar tada tačiau "
    "todėl visi visų viskas vienas viena kiti kitų net nei bei ";

static const char latvian[] =
    "un ir ka ar no uz par pie pēc līdz bez pret starp caur pirms pār zem bet vai ja kā kad jo "
    "lai gan arī ne nē nav viņš viņa viņi viņas viņu viņam mēs jūs es tu mani mums jums mūsu "
    "jūsu savu sava savas savā sevi tas tā tie tās to tam tai tiem tajā šis šī šie šīs šo šajā "
    "kas ko kur kurš kura kuru kuri kurā kāpēc bija būs būt būtu esmu esat tiek tika tiks var "
    "varat vajag vēl jau tikai ļoti vairāk šeit tur tagad tad taču tomēr tāpēc visi visu viss "
    "katru viens viena kāds kādu citu nekā ";

static const char estonian[] =
    "ja on ei et ta ka kui oli mis aga ning või siis nii ma sa me te nad mina sina tema meie "
    "teie nemad mu su minu sinu mul sul tal mulle talle teda neid nende neile meid teid oma ise "
    "enda see seda selle sellest selles sellele need kes keda mida mille millest miks kus kuidas "
    "millal sest kuid ega nagu kas küll vaid ainult veel juba väga rohkem siin seal nüüd kõik "
    "kõiki iga midagi keegi üks ühe teine mõni olen oled oleme olete olid olnud olla ole oleks "
    "pole polnud saab saa saate võib peab tuleb üle läbi vastu pärast enne järgi kohta jaoks "
    "poolt koos ilma vahel alla välja ära all abil kuni puhul kuna mind sind neil teil meil "
    "sellel mõned muu mitu võivad ";

static const char catalan[] =
    "de la el que en les per els del amb un una al es és no ha han hi ho li dels als pel pels "
    "més com però perquè quan on si també ja molt molts moltes tot tots tota totes cada altre "
    "altra altres aquest aquesta aquests aquestes aquell aquella això seu seva seus seves meu "
    "meva nostre nostra jo tu ell ella ells elles nosaltres vosaltres em et ens us se qui què "
    "qual quals va van vam ser són era eren serà seran sigui estat està estan havia havien haver "
    "hem fer fa fet pot poden podeu cal té tenen sobre entre fins des sense segons contra durant "
    "després abans encara només així ara aquí ni uns unes algun alguns mateix mateixa mentre cap "
    "sinó través tant dos dues tres qualsevol tal mai res mateixos havíem hagi hauria pugui vers ";

static const char basque[] =
    "eta da ez du bat ere baina edo dira dute zen zuen ziren zuten izan izango egin dago daude "
    "dela duela duen den diren dituzte ditu dugu dut zituzten zituen zuela zela zegoen dio behar "
    "ahal ezin al bai hau hori hura hauek horiek honek horrek honen horren honetan horretan bere "
    "beren nire gure zure haien ni gu zu nik guk batzuk batek baten batean beste oso asko "
    "gehiago guztiak dena orain gero hemen han bezala baino arte gabe artean buruz aurka zer nor "
    "nola non zergatik beraz ordea gainera berriz bakarrik nahiz baita baitzen zuenez zion "
    "zioten dizu diote zaio zitzaion dagoen dagoela dutela dutenak duten direla dituen ditugu "
    "nuen nintzen naiz gara zara haren hark hartan honi horri hauen horien bera berak beraiek "
    "batera batez hainbat zenbait guztia zerbait ezer inor bi hiru lehen azken omen ari ba ";

static const char vietnamese[] =
    "và của là có không được trong cho các một những với để này đã sẽ đang khi thì mà nhưng hoặc "
    "hay nếu vì nên do bởi từ đến tới tại trên dưới về vào ra theo bằng như cũng vẫn còn chỉ rất "
    "hơn nhất lại đều đó đây kia ấy nào gì ai đâu sao tôi ta chúng bạn anh chị em ông bà họ nó "
    "mình bị phải cần thể muốn hãy đừng chưa rồi sau trước giữa mỗi mọi nhiều cả cái sự việc "
    "rằng vậy thế nữa ";

static const char tagalog[] =
    "ang ng sa na mga ay si ni kay sina nang para kung dahil pero ngunit kaya upang habang kapag "
    "hindi wala mayroon ako ko akin ikaw ka mo iyo siya niya kanya kanyang kami namin amin tayo "
    "natin atin kayo ninyo sila nila kanila kanilang ito nito dito iyan iyon doon din rin lang "
    "lamang pa ba po naman nga daw raw mula hanggang tungkol ayon lahat bawat isang iba ibang "
    "ano sino saan bakit paano dapat maging ";

static const char swahili[] =
    "na ya wa kwa za la ni katika cha vya kuwa kama lakini au ili kwamba hivyo pia tu sana bado "
    "tena hata baada kabla kutoka hadi bila juu kati ndani mimi wewe yeye sisi ninyi wao yake "
    "wake zake lake yao zao yetu wetu yangu wangu yako hii hiyo huu huo hili hilo hizo hawa hao "
    "huyo hayo haya ambao ambayo ambaye ambapo kila wote yote zote nini nani wapi si siyo ndiyo "
    "ndio alikuwa ilikuwa kuna kwenye sasa hapa huko ";

static const char afrikaans[] =
    "die en van in is het nie te dat op vir met om aan by uit oor na deur tot sonder teen tussen "
    "maar of as want omdat toe wanneer ek jy hy sy ons julle hulle my jou hom haar hul se dit "
    "hierdie daardie wat wie waar hoe hoekom was wees word geword sal sou kan kon moet moes wil "
    "gaan ook nog al net baie meer so dan nou hier daar alle elke ander geen iets niks ";

static const char esperanto[] =
    "la kaj de en al ne estas estis estos esti ke por kun sur el pri per da ĉe sen post antaŭ "
    "sub super inter ĝis sed aŭ se ĉar ol kiel kiam kie kial kiu kiuj kiun kio kion tiu tiuj "
    "tiun tio tion tiel tiam tie ĉi ĉiu ĉiuj ĉio mi vi li ŝi ĝi ni ili oni si min vin lin ĝin "
    "ilin sin mia via lia sia sian siaj nur ankaŭ ankoraŭ jam eĉ tre pli plej nek ĉu unu povas "
    "devas havas iu ju des tro mem laŭ kontraŭ multe ";

static const char hindi[] =
    "के का की को में से पर ने है हैं था थी थे हो होता होती होते होने होगा हुआ हुई हुए और या तथा "
    "एवं लेकिन परंतु कि तो भी ही नहीं ना यह ये वह वे इस उस इन उन इसे उसे इसके उसके इसकी उसकी "
    "इसका उसका उनके उनकी उन्हें उन्होंने मैं मुझे मेरा मेरे मेरी हम हमें हमारे तुम आप आपके आपको "
    "आपकी आपका अपने अपनी अपना जो जिस जिसे जिसमें क्या क्यों कैसे कौन कहाँ जब तब अब यदि अगर "
    "क्योंकि लिए साथ बाद पहले तक द्वारा बीच एक कोई किसी कुछ सभी सब बहुत केवल फिर यहाँ कर करने "
    "करें करता करती करते करना किया किए गया गई गए जाता जाती जाते जा रहा रही रहे सकता सकती सकते "
    "दिया वाले वाला कहा जहाँ वहाँ इसमें उसमें इनके किस अन्य हर ";

static const char bengali[] =
    "এবং বা কিন্তু তবে যদি তাহলে কারণ যে যা যার যারা যখন তখন এই সেই সে ওই এটি এটা তা তার তাঁর "
    "তারা তাদের তাকে তিনি আমি আমার আমাকে আমরা আমাদের তুমি তোমার আপনি আপনার নিজের কি কী কে কেন "
    "কোন কোনো কিছু সব সকল এক একটি একটা অনেক আর আরও খুব শুধু না নয় নেই নি হয় হবে হয়ে হয়েছে "
    "হচ্ছে হল হলো হতে ছিল ছিলেন আছে করে করা করতে করেন করার করুন করেছে পারে যায় দিয়ে নিয়ে থেকে "
    "জন্য সঙ্গে সাথে মধ্যে উপর পর পরে আগে দ্বারা কাছে মতো এখন এখানে এর বলে বলেন ";

static const char urdu[] =
    "کے کا کی کو میں سے پر نے ہے ہیں ہوں تھا تھی تھے ہو ہوتا ہوتی ہوتے ہونے ہوا ہوئی ہوئے اور یا "
    "لیکن مگر کہ تو بھی ہی نہیں نہ یہ وہ اس ان اسے انہیں انہوں مجھے میرا میرے ہم ہمارے تم آپ "
    "اپنے اپنی اپنا جو جس جن کیا کیوں کیسے کون کہاں جب تب اب اگر کیونکہ لیے لئے ساتھ بعد پہلے تک "
    "ایک کوئی کسی کچھ سب تمام بہت صرف پھر یہاں کر کرنے کریں کرتا کرتی کرتے گیا گئی گئے گا گی گے "
    "جاتا جا رہا رہی رہے سکتا سکتی سکتے دیا والے کہا ";

/* The last ones are spelled with the Arabic yeh and kaf, as some keyboards type them. */
static const char persian[] =
    "در به از که را با این آن برای تا بر یا اما ولی اگر چون زیرا پس هم نیز هر همه هیچ یک یکی چه "
    "چرا چگونه کجا من تو او ما شما آنها ایشان وی خود خودش است هست هستند نیست بود بوده بودند باشد "
    "باشند شد شده شدن شدند شود شوند میشود میشوند کرد کرده کردن کردند کند کنند کنید میکند میکنند "
    "دارد دارند داشت داشته داد خواهد باید میتواند میتوان میتوانید می نمی ها های ای اند ام روی "
    "بین بدون پیش بعد قبل درباره توسط مانند دیگر بسیار بیشتر فقط حتی هنوز همین همان چنین چند "
    "اینکه آنچه اینجا آنجا وقتی نه نبود نباشد نمیشود اش شان مان تان یش یشان خودم خودت خودشان مرا "
    "بعضی دیگری یکدیگر چیزی کسی همچنین بتواند كه اين براي يا ولي زيرا نيز هيچ يك يک يكي يکي كجا "
    "ايشان وي نيست ميشود ميشوند كرد كرده كردن كردند كند كنند كنيد کنيد ميكند ميکند ميكنند ميکنند "
    "بايد ميتواند ميتوان ميتوانيد مي نمي هاي اي روي بين پيش ديگر بسيار بيشتر حتي همين چنين اينكه "
    "اينکه اينجا وقتي نميشود يش يشان بعضي ديگري يكديگر يکديگر چيزي كسي کسي همچنين ";

static const char hebrew[] =
    "של את על עם אל מן לא אין יש כי אם או אבל אך גם רק עוד כבר כל זה זו זאת אלה אלו הזה הזאת הוא "
    "היא הם הן אני אתה אנחנו אנו אתם לי לו לה לנו לך להם אותו אותה אותם שלו שלה שלי שלך שלנו "
    "שלהם בו בה היה הייתה היתה היו יהיה להיות אינו אינה ניתן יכול צריך מה מי איך למה מתי אשר "
    "כאשר כמו כדי כך לכן אז עד בין לפני אחרי לאחר ללא בלי אצל לפי עבור בתוך יותר מאוד כאן שם "
    "עכשיו אחד אחת ולא שלא האם ";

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
    {"ukrainian", ukrainian, .has_file = false},
    {"bulgarian", bulgarian, .has_file = false},
    {"macedonian", macedonian, .has_file = false},
    {"serbian", serbian, .has_file = false},
    {"croatian", croatian, .has_file = false},
    {"slovene", slovene, .has_file = false},
    {"slovak", slovak, .has_file = false},
    {"lithuanian", lithuanian, .has_file = false},
    {"latvian", latvian, .has_file = false},
    {"estonian", estonian, .has_file = false},
    {"catalan", catalan, .has_file = false},
    {"basque", basque, .has_file = false},
    {"vietnamese", vietnamese, .has_file = false},
    {"tagalog", tagalog, .has_file = false},
    {"swahili", swahili, .has_file = false},
    {"afrikaans", afrikaans, .has_file = false},
    {"esperanto", esperanto, .has_file = false},
    {"hindi", hindi, .has_file = false},
    {"bengali", bengali, .has_file = false},
    {"urdu", urdu, .has_file = false},
    {"persian", persian, .has_file = false},
    {"hebrew", hebrew, .has_file = false},
};

const int stop_list_count = lengthof(stop_lists);

const char false_friends[] =
    "bio nato med tie bet ant save bus pat net pie var see need seal pole sense bat zen raw wake "
    "lake teen want word post sub super inter pre com lang cap mind "
    "war die man hat bin den ton son pour car plus sin con era van door met men hem dog mine sit "
    "hay tan sea fare par pro ad non ha ho font tout dove ante fast mag gut hast bald pod ten "
    "ale bare elf sale lain mana pot tom jim sam kim nic ben dan state not but or 目的 了解 存在 在线 在線 和平 共和 和谐 和諧 首都 "
    "都市 成都 京都 就业 就業 成就 参与 參與 普及 埃及 及格 被告 被动 被動 植被 酒吧 网吧 網吧 "
    "吉他 自我 个人 個人 个体 個體 个性 個性 把握 ";

const char borrowed_stop_words[] = "the of ";
