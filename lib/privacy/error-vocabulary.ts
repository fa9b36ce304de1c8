/**
 * The English words that tools' errors are made of, without their regular endings. Leave out given
 * names (bill, grant, mark, max, may, will), words that point at one person (he, her, mr, who), and
 * what could be said against one (fraud, debt, deceased).
 */
export const ERROR_WORDS: ReadonlySet<string> = new Set(
  `
  a about above across after again against ahead all almost alone along already also although always
  am among an and another any anymore anything are aren't as at away back be because been before
  behind being below beside between beyond both but by can can't cannot could couldn't did didn't do
  does doesn't don't done down during each either else enough even ever every except few fewer first
  for from further had has hasn't have haven't here how however if in inside instead into is isn't it
  its itself just last later least less many might more most much must mustn't neither never next no
  non none nor not nothing now of off on once only onto or other otherwise our out outside over own
  per please rather same several shall should shouldn't since so some something sorry still such than
  that the their them then there these they this those through to together too twice under unless
  until up upon us very via was wasn't we were weren't what when where whether which while whole with
  within without won't would yet you your

  zero one two three four five six seven eight nine ten twelve hundred thousand million half double
  single second third millisecond minute hour day daily week weekday weekend month year annual today
  tomorrow yesterday night holiday past future morning evening
  cent dollar euro pound percent percentage byte kilobyte megabyte gram kilogram meter metre mile inch
  eur usd gbp kb mb gb kg km ms utc iso

  absent absolute active additional adjacent alphabetic alphanumeric alternative ambiguous anonymous
  applicable appropriate ascending automatic available bad basic big bigger blank broken busy
  chronological circular compatible complex concurrent consecutive consistent corrupt critical current
  custom deep dependent descending different digital direct dirty distinct domestic due earlier
  earliest early editable eligible empty equal equivalent exact excessive exclusive explicit external
  extra false fatal final foreign forbidden free frequent frozen full general global gone good greater
  heavy hidden high higher highest identical idle illegal immediate immutable impossible inactive
  inclusive incompatible incomplete inconsistent incorrect individual ineligible initial insufficient
  internal international invalid known large larger late latest legal local long longer lost low lower
  lowercase lowest main malformed mandatory manual maximum minimum minor multiple mutual necessary
  negative new newer normal numeric obsolete odd offline old older online optional original
  outstanding overdue parallel partial permanent physical positive possible potential present previous
  primary prior private proper public reachable readable readonly ready real recent refundable regular
  relative remote returnable safe secondary secure separate shorter short similar simple simultaneous
  slow small smaller special specific stale standard strict strong successful sufficient temporary
  total transient true unable unique upcoming upper uppercase upstream valid virtual visible weak
  writable wrong

  abort accept access acquire activate add adjust allocate allow amend appear append apply approve
  archive arrive ask assign associate attach attempt authenticate authorise authorize await become
  begin belong bind block book bought bound build built buy calculate call cancel capture change
  charge check choose chosen claim clear close combine come commit compare compile complete compute
  configure confirm conflict conform connect contact contain continue convert copy correct cover crash
  create deactivate decline decode decrease define delay delete deliver deny depart depend deploy
  deprecate detect determine differ disable discontinue dispatch divide downgrade download drop
  duplicate edit enable encode encounter end enrol enroll ensure enter escalate establish evaluate
  exceed exchange exclude execute exhaust exist exit expect expire export extend fail fall fetch fill
  filter find finish fit fix follow found fulfil fulfill generate get give given go goes got handle happen
  held hit hold identify ignore implement import include increase initialise initialize initiate
  insert install interrupt invoke issue join keep lack leave left limit link list load locate lock log
  look made make match mean meet met merge migrate mismatch miss modify move need notify obtain occur omit
  open overlap override overwrite paid parse pass pause pay pend perform permit pick place precede
  prepare prevent proceed process prohibit protect provide publish purchase push put raise reach read
  receive recognise recognize redeem reduce refer refresh refund refuse register reject release remain
  remove renew repeat replace reply report represent request require reserve reset resolve respond
  restart restore restrict resume retrieve retry return reverse review revoke round run satisfy save
  schedule search see select sell send sent serialize set settle share ship sign skip sold sort
  specify split start stop store submit subscribe succeed supply support suspend switch sync take
  taken terminate throttle throw transfer try turn update upgrade upload use validate verify violate
  void wait want went withdraw work write written

  account action activation address admin administrator age agent airline airport alert allowance
  amount api app application appointment approval area argument array arrival asset assignee
  attachment attendee attribute authentication authorisation authorization availability backend bag
  baggage balance bank basket batch beneficiary billing body booking bool boolean branch bucket
  budget bundle business cabin cache calendar campaign cancellation capacity card carrier cart case
  cash catalog catalogue category certificate channel character checkout checksum city class client
  cluster code collection column combination command comment company condition config configuration
  confirmation connection consent constraint container content context contract cost count country
  coupon credential credit csv currency cursor customer cutoff cycle data database date datetime dd
  deadline deadlock debit decimal default delivery department departure dependency deployment
  deposit depth description design destination detail device dict difference digit directory
  discount disk dispute division document domain draft duration economy element eligibility email
  employee encoding endpoint entity entry enum environment error event exception execution expense
  expiration expiry expression extension failure fare feature fee field file flight float folder
  form format fraction function fund gateway gift group guest header hh host hotel html http https
  id identifier identity ids image index information input instance insurance int integer
  integration interval inventory invoice item job json key kind label language ledger length letter
  level licence license line listing literal location login lookup mail maintenance manager meeting
  member membership memory merchant message metadata method mm mode model modification module name
  network node note notification null number object offer offset operation operator option order
  organisation organization origin output overflow owner package page panic parameter parcel parent
  part participant passenger password patch path pattern payee payload payment payout pdf period
  permission phone pin plan point policy port position postal postcode precision prefix price
  priority privilege problem product profile project promo promotion property provider quantity
  query queue quota quote range rate reason receipt recipient record reference region relation
  replacement repository requirement reservation resolution resource response result revision role
  room route row rule runtime sale schema scope seat seller sender sequence server service session
  shipment signature size sku slot sms source space sql ss stage state statement status step stock
  str street string subject subscription suffix sum summary supplier symbol syntax system table tag
  target task tax team template tenant term text threshold ticket tier time timeout timestamp
  timezone title token tool track transaction transition trial trip type unit uri url usage user
  username uuid validation value variable variant vendor verification version volume voucher wallet
  warehouse warning warranty way webhook weight whitespace window withdrawal word workflow workspace
  xml yyyy zip zone
  `
    .trim()
    .split(/\s+/),
);
