export { type DataShopLog, type DataShopOptions, parseDataShop } from "./datashop.ts";
